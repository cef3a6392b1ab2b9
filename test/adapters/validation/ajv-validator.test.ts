import { expect, test, vi } from "vitest";
import { createValidator } from "../../../src/adapters/base/validation/ajv-validator.js";

vi.mock("../../../src/adapters/base/validation/precompiled.js", () => {
  const refuse = Object.assign(() => false, {
    errors: [{ instancePath: "", keyword: "x", params: {}, message: "hit" }],
  });
  return { PRECOMPILED: { '{"title":"built in"}': refuse } };
});

async function lines(schema, value, validator = createValidator()) {
  const found = await validator.violations(schema, value);
  return found.ok ? found.value : found.error;
}

test("a precompiled schema is found by its content", async () => {
  expect(await lines({ title: "built in" }, {})).toEqual(["the value hit"]);
});

test("violations name the path, the unknown property and the allowed values", async () => {
  const item = { required: ["title"], properties: { status: { enum: ["a", "b"] } }, additionalProperties: false };
  const schema = { properties: { items: { items: item }, "a/b": { type: ["string", "null"] } } };
  expect(await lines(schema, { items: [{ status: "c", "ex\u001btra": 1 }], "a/b": 1 })).toEqual([
    "items[0].title is required",
    "items[0].ex\\u001btra is not a known property",
    'items[0].status must be one of "a", "b"',
    "a/b must be string or null",
  ]);
});

test("a flood of violations is cut short", async () => {
  const found = await lines({ items: { type: "string" } }, Array(500).fill(1));
  expect(found.slice(19)).toEqual(["[19] must be string", "and 480 more"]);
  expect((await lines({ items: { type: "string" } }, Array(100_000).fill(1))).at(-1)).toBe("and at least 980 more");
});

test.each([
  ["unknown keywords and formats", { type: "string", format: "x", "x-y": 1, id: "old" }, "a", 1],
  ["draft-07 tuples", { $schema: "http://json-schema.org/draft-07/schema#", items: [{ type: "string" }] }, ["a"], [1]],
  ["2020-12 tuples", { prefixItems: [{ type: "string" }] }, ["a"], [1]],
  ["an unknown dialect", { $schema: "https://example.com/own", type: "string" }, "a", 1],
  ["another language's pattern", { pattern: "^[a-z\\_]+$" }, "a_b", "A"],
  ["$async", { $async: true, type: "string" }, "a", 1],
  ["an inherited name", { required: ["constructor"] }, { constructor: 1 }, {}],
])("an outside schema with %s works, silently", async (_name, schema, good, bad) => {
  const warn = vi.spyOn(console, "warn");
  expect(await lines(schema, good)).toEqual([]);
  expect(await lines(schema, bad)).toHaveLength(1);
  expect(warn).not.toHaveBeenCalled();
});

test("two schemas with one $id don't clash", async () => {
  const validator = createValidator();
  expect(await lines({ $id: "input", type: "string" }, 1, validator)).toEqual(["the value must be string"]);
  expect(await lines({ $id: "input", type: "number" }, 1, validator)).toEqual([]);
});

test.each([{ type: "strng" }, { $ref: "#/nowhere" }, { $ref: "#" }])("%j fails, and doesn't throw", async (schema) => {
  expect(await lines(schema, {})).toMatch(/^the schema is unusable: /);
});
