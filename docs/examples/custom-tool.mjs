// An agent whose only tool is one of your own.
// Run: ANTHROPIC_API_KEY=... node custom-tool.mjs
import { createAgent, defineTool } from "indusagi-agent";

const ORDERS = new Map([[1042, "shipped on 3 March"]]);

const orderStatus = defineTool({
  name: "order_status",
  description: "Looks up where an order is.",
  effect: "read",
  inputSchema: {
    type: "object",
    properties: { order: { type: "integer", description: "The order's number." } },
    required: ["order"],
    additionalProperties: false,
  },
  // The schema types `order` as a number, and input that breaks it never gets here.
  run({ order }) {
    const status = ORDERS.get(order);
    return status ? { output: status } : { output: `There is no order ${order}.`, isError: true };
  },
});

const agent = createAgent({ system: "You answer a shop's customers, briefly.", tools: [orderStatus] });
const { answer, error } = await agent.submit("Where is order 1042?");
await agent.close();

console.log(error?.message ?? answer);
process.exitCode = error ? 1 : 0;
