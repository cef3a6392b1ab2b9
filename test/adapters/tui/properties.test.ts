import fc from "fast-check";
import { expect, test } from "vitest";
import { EMPTY_DRAFT, edit, insert, moveByLine } from "../../../src/adapters/tui/input/editor.js";
import { KeyParser } from "../../../src/adapters/tui/input/key-parser.js";
import { fieldRows } from "../../../src/adapters/tui/layout/field-rows.js";
import { graphemes } from "../../../src/adapters/tui/text/cells.js";
import { markdownRows } from "../../../src/adapters/tui/text/markdown.js";
import { rowText, rowWidth } from "../../../src/adapters/tui/text/row.js";
import { wrap } from "../../../src/adapters/tui/text/wrap.js";
import { KEYS, paste } from "../../support/terminal.js";

const SEEDED = { seed: 7, numRuns: 300 };
const PIECES = ["a", "word", " ", "漢", "🙂", "👨‍👩‍👧", "\u0301", "🇮🇳", "🇮", "क्षि", "\u200d", "한", "-"];
const text = fc.array(fc.constantFrom(...PIECES), { maxLength: 200, size: "max" }).map((pieces) => pieces.join(""));
const segments = (whole) => [...new Intl.Segmenter().segment(whole)];

/** One input for each character of text, since reads may divide text anywhere. */
function parsed(chunks) {
  const parser = new KeyParser();
  const inputs = [...chunks.flatMap((chunk) => parser.push(chunk)), ...parser.flush()];
  return inputs.flatMap((input) => (input.kind === "text" ? input.text.split("") : [input]));
}

test("how reads divide the input never changes the keys", () => {
  const odd = ["\x1b", "\x1b[", "\x1bb", "\x1bOA", "\x03", "[", "2", "\x1b]11;rgb:00/00/00\x1b\\", paste("u\r\x1b[Av")];
  const stream = fc.array(fc.constantFrom(...Object.values(KEYS), ...odd, ...PIECES), { maxLength: 30 });
  fc.assert(
    fc.property(stream, fc.integer({ min: 1, max: 9 }), (pieces, size) => {
      const whole = pieces.join("");
      expect(parsed(whole.match(new RegExp(`[^]{1,${size}}`, "g")) ?? [])).toEqual(parsed([whole]));
    }),
    SEEDED,
  );
});

test("no edit leaves the cursor inside a character, or off the screen", () => {
  const keys = "left right home end alt+b alt+f backspace delete ctrl+w alt+d ctrl+u ctrl+k ctrl+y ctrl+j".split(" ");
  const step = fc.oneof(
    fc.constantFrom(...keys).map((key) => (draft) => edit(draft, key)),
    fc.constantFrom(...PIECES).map((piece) => (draft) => insert(draft, piece)),
    fc.constantFrom(-1, 1).map((line) => (draft) => moveByLine(draft, line) ?? draft),
  );
  fc.assert(
    fc.property(fc.array(step, { maxLength: 60, size: "max" }), (steps) => {
      let draft = EMPTY_DRAFT;
      for (const apply of steps) {
        draft = apply(draft);
        expect([...segments(draft.text).map(({ index }) => index), draft.text.length]).toContain(draft.cursor);
      }
      const { rows, cursor } = fieldRows(draft, { width: 12, height: 3, placeholder: "" });
      expect(cursor.x < 12 && cursor.y >= 0 && cursor.y < rows.length).toBe(true);
    }),
    { ...SEEDED, numRuns: 150 },
  );
});

test("the quick ways to find graphemes agree with the segmenter", () => {
  fc.assert(
    fc.property(text, (whole) => {
      expect(graphemes(whole)).toEqual(segments(whole).map(({ segment }) => segment));
    }),
    SEEDED,
  );
});

test("wrapping loses only spaces, and no row is too wide", () => {
  fc.assert(
    fc.property(text, fc.integer({ min: 2, max: 30 }), (whole, width) => {
      const rows = wrap([{ text: whole }], width);
      expect(rows.map(rowText).join("").replaceAll(" ", "")).toBe(whole.replaceAll(" ", ""));
      expect(Math.max(...rows.map(rowWidth))).toBeLessThanOrEqual(width);
    }),
    SEEDED,
  );
});

test("no Markdown, however broken, loses a word", () => {
  const marks = [
    "\n",
    "\n\n",
    "# ",
    "- ",
    "1. ",
    "> ",
    "**",
    "`",
    "\n```\n",
    "~~",
    "<b>",
    "[",
    "](u)",
    "    ",
    " KEEP ",
  ];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...marks), { maxLength: 25, size: "max" }), (pieces) => {
      const drawn = markdownRows(pieces.join(""), 200).map(rowText).join("\n");
      expect(drawn.split("KEEP").length).toBe(pieces.join("").split("KEEP").length);
    }),
    SEEDED,
  );
});
