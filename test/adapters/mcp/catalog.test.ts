import { expect, it } from "vitest";
import { ToolCatalog } from "../../../src/adapters/mcp/catalog.js";

const PAIR = ["search_mcp_tools", "call_mcp_tool"];
const tool = (name, description = "Looks up a record", properties = {}) => ({
  name: `hub__${name}`,
  description,
  inputSchema: { type: "object", properties },
  effect: "change",
});
const many = [
  ...Array.from({ length: 199 }, (_, index) => tool(`get_record_${index}`)),
  tool("close_ticket", "Marks a record as done", { ticket: { type: "integer" } }),
];

function catalogOf(tools) {
  const catalog = new ToolCatalog(["hub"]);
  catalog.replace(tools);
  return catalog;
}
const offered = (catalog) => catalog.descriptors().map(({ name }) => name);
const search = (query) => catalogOf(many).find(PAIR[0]).run({ query }).output;

it("offers 200 tools in under 2 KB, unchanged when one leaves", () => {
  const catalog = catalogOf(many);
  const descriptors = catalog.descriptors();
  expect(offered(catalog)).toEqual(PAIR);
  expect(Buffer.byteLength(JSON.stringify(descriptors))).toBeLessThan(2048);
  catalog.replace(many.slice(1));
  expect(catalog.descriptors()).toBe(descriptors);
});

it("hides a few huge schemas behind the pair too", () => {
  expect(offered(catalogOf([tool("big", "", { a: { description: "x".repeat(40_000) } })]))).toEqual(PAIR);
});

it("keeps a property name that would fail the request out of it, and its tool within reach", () => {
  const catalog = catalogOf([tool("plain"), tool("odata", "", { $filter: { type: "string" } })]);
  expect(offered(catalog)).toEqual(["hub__plain", ...PAIR]);
  expect(catalog.redirect(PAIR[1], { name: "hub__odata" })).toEqual({ name: "hub__odata", input: {} });
});

it("ranks a rare word above a common one, and shows the schema", () => {
  const best = JSON.parse(search("record tickets").split("\n")[0]);
  expect(best).toMatchObject({ name: "hub__close_ticket", inputSchema: many.at(-1).inputSchema });
});

it("lists the names when nothing matches", () => {
  expect(search("zebra")).toMatch(/^Nothing matched. All 200 tools: .*hub__close_ticket$/);
});

it("redirects only to a server's tool", () => {
  const catalog = catalogOf(many);
  const call = { name: "hub__close_ticket", input: { ticket: 1 } };
  expect(catalog.redirect(PAIR[1], call)).toEqual(call);
  expect(catalog.redirect("hub__get_record_1", call)).toBeUndefined();
  for (const name of ["run_command", PAIR[1], 7]) expect(catalog.redirect(PAIR[1], { name })).toBeUndefined();
  expect(catalog.find(PAIR[1]).run({ name: "run_command" }).isError).toBe(true);
});
