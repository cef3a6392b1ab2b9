// An MCP server with as many tools as its argument says. It has no SDK, so that its own start costs little.
const { createInterface } = require("node:readline");

const tools = Array.from({ length: Number(process.argv[2]) }, (_, index) => ({
  name: `lookup_${index}`,
  description: `Looks up a record in table ${index}, and returns its fields along with the time of its last change.`,
  inputSchema: {
    type: "object",
    properties: {
      key: { type: "string", description: "The key of the record" },
      fields: { type: "array", items: { type: "string" }, description: "Which fields to return; by default all" },
    },
    required: ["key"],
  },
}));

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "tables", version: "1" },
  }),
  "tools/list": () => ({ tools }),
  "tools/call": ({ name }) => ({ content: [{ type: "text", text: `ran ${name}` }] }),
};

createInterface(process.stdin).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: METHODS[method]?.(params) ?? {} }));
});
