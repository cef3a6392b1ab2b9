// An agent whose only tool is one of your own, and whose answer is a typed value.
// Install: npm install zod
// Run: ANTHROPIC_API_KEY=... node custom-tool.mjs
import { createAgent, defineTool } from "indusagi-agent";
import { z } from "zod";

const ORDERS = new Map([[1042, { status: "shipped", on: "3 March" }]]);

const orderStatus = defineTool({
  name: "order_status",
  description: "Looks up where an order is.",
  effect: "read",
  inputSchema: z.object({ order: z.int().describe("The order's number.") }),
  // The schema types `order` as a number, and input that breaks it never gets here.
  run: ({ order }) => ORDERS.get(order) ?? `There is no order ${order}.`,
});

const agent = createAgent({ system: "You answer a shop's customers, briefly.", tools: [orderStatus] });
const outputSchema = z.object({ reply: z.string(), needsPerson: z.boolean().default(false) });
const { output, error } = await agent.submit("Where is order 1042?", { outputSchema });
await agent.close();

console.log(output?.reply ?? error?.message);
process.exitCode = error ? 1 : 0;
