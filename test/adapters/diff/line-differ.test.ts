import fc from "fast-check";
import { expect, test } from "vitest";
import { lineDiffer } from "../../../src/adapters/filesystem/diff/line-differ.js";

const numbered = (count, word = "line") =>
  Array.from({ length: count }, (_, index) => `${word} ${index + 1}\n`).join("");
const linesOf = (text) => (text === "" ? [] : text.replace(/\n$/, "").split("\n"));

test("the hunks turn the old lines into the new, at the lines that they name", async () => {
  const lines = fc.array(fc.constantFrom("a\n", "b\n", "ab\n", "\n", "a", "😀\n", "😁\n"), {
    maxLength: 14,
    size: "max",
  });
  const text = lines.map((each) => each.join(""));
  const property = fc.asyncProperty(text, text, text, text, async (top, old, fresh, bottom) => {
    const [before, after] = [top + old + bottom, top + fresh + bottom];
    const patched = linesOf(before);
    for (const hunk of await lineDiffer.hunks(before, after)) {
      const side = (other) => hunk.lines.filter((line) => line[0] !== other).map((line) => line.slice(1));
      const taken = patched.splice(hunk.newStart - 1, side("+").length, ...side("-"));
      expect(taken).toEqual(side("+"));
      expect(linesOf(before).slice(hunk.oldStart - 1, hunk.oldStart - 1 + taken.length)).toEqual(taken);
    }
    expect(patched).toEqual(linesOf(after));
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("one changed line in a huge file is one small hunk", async () => {
  const before = numbered(1_000_000);
  const lines = [
    " line 499997",
    " line 499998",
    " line 499999",
    "-line 500000",
    "+changed",
    " line 500001",
    " line 500002",
    " line 500003",
  ];
  expect(await lineDiffer.hunks(before, before.replace("line 500000", "changed"))).toEqual([
    { oldStart: 499_997, newStart: 499_997, lines },
  ]);
});

test("changes far apart are separate hunks", async () => {
  const before = numbered(5000);
  const hunks = await lineDiffer.hunks(before, before.replace("line 10\n", "").replace("line 4000\n", "x\n"));
  expect(hunks.map(({ oldStart, newStart }) => [oldStart, newStart])).toEqual([
    [7, 7],
    [3997, 3996],
  ]);
});

test.each([
  ["a rewrite", numbered(50_000), numbered(50_000, "other"), "+[49800 more lines not shown]"],
  ["a new file", "", numbered(1000), "+[600 more lines not shown]"],
  ["many small changes", numbered(1000), numbered(1000).replaceAll("0\n", "!\n"), " [397 more lines not shown]"],
])("%s is cut short, and says so", async (_, before, after, last) => {
  const lines = (await lineDiffer.hunks(before, after)).flatMap((hunk) => hunk.lines);
  expect(lines.length).toBeLessThan(410);
  expect(lines.at(-1)).toBe(last);
});

test("a huge line is shortened, and no line ends in a carriage return", async () => {
  const [{ lines }] = await lineDiffer.hunks(`a\r\n${"x".repeat(2e7)}`, "a\r\nb\r\n");
  expect(lines).toEqual([" a", `-${"x".repeat(499)}…`, "+b"]);
});
