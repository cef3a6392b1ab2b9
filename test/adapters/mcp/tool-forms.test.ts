import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { toolResultOf } from "../../../src/adapters/mcp/connection.js";
import { toolName } from "../../../src/adapters/mcp/tool-list.js";
import { offeredSchema, repairedSchema } from "../../../src/adapters/mcp/tool-schema.js";

describe("names", () => {
  it("are always legal, and never shared", () => {
    const part = fc.string({ unit: fc.constantFrom("a", "_", "__", ".", "1", "é", "long".repeat(10)), minLength: 1 });
    const pairs = fc.uniqueArray(fc.tuple(part, part), { selector: JSON.stringify, maxLength: 40 });
    const property = fc.property(pairs, (all) => {
      const names = all.map(([server, tool]) => toolName(server, tool));
      for (const name of names) expect(name).toMatch(/^[A-Za-z_][\w-]{0,63}$/);
      expect(new Set(names).size).toBe(all.length);
    });
    fc.assert(property, { seed: 1 });
    expect(toolName("a__b", "c")).not.toBe(toolName("a", "b__c"));
  });
});

describe("schemas", () => {
  const offered = (schema) => offeredSchema(repairedSchema(schema).value);

  it("turns the forms of old drafts into valid 2020-12", () => {
    const schema = offered({
      $schema: "http://json-schema.org/draft-04/schema#",
      required: null,
      properties: {
        pair: { type: "array", items: [{ type: "string" }, { type: "int" }] },
        list: { type: "array", description: null },
        size: { type: "number", minimum: 0, exclusiveMinimum: true, required: true },
        type: { enum: [] },
      },
    });
    expect(new Ajv2020().validateSchema(schema)).toBe(true);
    expect(schema.properties.list).toEqual({ type: "array", items: {} });
    expect(Object.keys(schema.properties)).toEqual(["pair", "list", "size", "type"]);
  });

  it("lets no keyword with a value of the wrong type fail every request", () => {
    const keywords =
      `type required enum items properties anyOf additionalProperties propertyNames minimum maximum multipleOf
      minLength maxLength minItems maxItems uniqueItems format examples default deprecated readOnly title`.split(/\s+/);
    const values = [null, "1", "string", -1, 1.5, true, [], [1], ["string", "string"], {}, { a: null }];
    const ajv = new Ajv2020();
    const invalid = keywords
      .flatMap((keyword) => values.map((value) => ({ [keyword]: value })))
      .filter((a) => !ajv.validateSchema(offered({ properties: { a } })));
    expect(invalid).toEqual([]);
  });

  it("drops the references and patterns that would make a tool impossible to call", () => {
    const usable = { a: { pattern: "^a" }, b: { $ref: "#/properties/a" } };
    const unusable = { c: { pattern: "(?P<x>.)" }, d: { $ref: "#/$defs/Gone" }, e: { $ref: "other.json" } };
    expect(offered({ properties: { ...usable, ...unusable } }).properties).toEqual({ ...usable, c: {}, d: {}, e: {} });
  });

  it("shows the properties behind a root reference, even a circular one", () => {
    const $defs = { Args: { allOf: [{ $ref: "#/$defs/Args" }], properties: { a: { type: "string" } } } };
    expect(offered({ $ref: "#/$defs/Args", $defs })).toEqual({
      type: "object",
      $defs,
      properties: $defs.Args.properties,
    });
  });
});

describe("results", () => {
  const text = (value) => ({ type: "text", text: value });

  it.each([
    ["alone", { structuredContent: { a: 1 } }, '{"a":1}'],
    ["repeated as text", { content: [text('{ "a": 1 }')], structuredContent: { a: 1 } }, '{ "a": 1 }'],
    ["wrapping the text", { content: [text("hi")], structuredContent: { result: "hi" } }, "hi"],
    ["beside a summary", { content: [text("1 row")], structuredContent: { rows: [5] } }, '1 row\n{"rows":[5]}'],
  ])("shows structured content once when it comes %s", (_case, result, output) => {
    expect(toolResultOf(result)).toEqual({ output });
  });

  it("names what a model can't take, and keeps blocks of unknown kinds", () => {
    const content = [{ type: "image", mimeType: "image/tiff", data: "AAAA" }, { type: "chart" }, text("rest")];
    expect(toolResultOf({ content }).output).toBe(`[3 B of image/tiff, which can't be shown]\n{"type":"chart"}\nrest`);
  });
});
