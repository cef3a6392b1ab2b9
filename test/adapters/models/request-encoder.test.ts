import fc from "fast-check";
import { expect, test } from "vitest";
import { RequestEncoder } from "../../../src/adapters/models/request-encoder.js";

test("a history is translated as if afresh, and only its new messages if it has just grown", () => {
  const [a, b, c] = ["a", "b", "c"].map((name) => ({ name }));
  const encoder = new RequestEncoder();
  const translate = (messages, variant = "") => {
    let added = 0;
    const items = encoder.history(messages, variant, (list, { name }, previous) => {
      added++;
      list.push(`${variant}${previous?.name ?? ""}${name}`);
    });
    return [items.join(), added];
  };
  expect(translate([a, b])).toEqual(["a,ab", 2]);
  expect(translate([a, b, c])).toEqual(["a,ab,bc", 1]);
  expect(translate([a, c])).toEqual(["a,ac", 2]);
  expect(translate([a])).toEqual(["a", 1]);
  expect(translate([a], "!")).toEqual(["!a", 1]);
});

test("a body is the same JSON as if it were encoded afresh, however its list grows, shrinks or changes", () => {
  const items = [{ a: "é😀" }, { b: "x".repeat(300) }, { c: [] }, {}];
  const body = fc.record({
    key: fc.constantFrom("messages", "messages", "input"),
    list: fc.array(fc.constantFrom(...items)),
    model: fc.string({ unit: "grapheme" }),
  });
  const holds = (bodies) => {
    const encoder = new RequestEncoder();
    for (const { key, list, model } of bodies) {
      const bytes = encoder.encode({ model, [key]: list }, key);
      expect(JSON.parse(Buffer.from(bytes).toString())).toEqual({ model, [key]: list });
    }
  };
  fc.assert(fc.property(fc.array(body), holds), { seed: 13, numRuns: 300 });
});
