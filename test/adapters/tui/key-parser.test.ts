import fc from "fast-check";
import { expect, test } from "vitest";
import { KeyParser } from "../../../src/adapters/tui/input/key-parser.js";

const fragment = fc.constantFrom(
  "\x1b",
  "\x1b[",
  "\x1b]11;",
  "\x1b[200~",
  "\x1b[201~",
  "<",
  "9999999999",
  ..."O;u~M\x07\x9b",
);
const noise = fc.array(fc.oneof(fragment, fragment, fc.string({ unit: "binary-ascii", maxLength: 3 })), {
  maxLength: 40,
});

test("no noise puts a control character into typed text, or leaves the keyboard deaf", () => {
  function holds(chunks) {
    const parser = new KeyParser();
    const inputs = [...chunks.flatMap((chunk) => parser.push(chunk)), ...parser.flush()];
    expect(inputs.filter(({ kind, text }) => kind === "text" && /\p{Cc}/u.test(text))).toEqual([]);
    expect(parser.push("a\r")).toEqual([
      { kind: "text", text: "a" },
      { kind: "key", name: "enter" },
    ]);
  }
  fc.assert(fc.property(noise, holds), { seed: 1, numRuns: 1000 });
});

test("nothing inside a paste acts as a key", () => {
  function holds(chunks) {
    const text = chunks.join("");
    fc.pre(!text.includes("\x1b[201~"));
    const parser = new KeyParser();
    expect(["\x1b[200~", ...chunks, "\x1b[201~"].flatMap((chunk) => parser.push(chunk))).toEqual([
      { kind: "paste", text },
    ]);
  }
  fc.assert(fc.property(noise, holds), { seed: 2, numRuns: 500 });
});
