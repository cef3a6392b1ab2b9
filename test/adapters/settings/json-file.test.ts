import { execFileSync } from "node:child_process";
import { truncateSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readJsonFile } from "../../../src/adapters/settings/json-file.js";
import { parseJsonc } from "../../../src/adapters/settings/parse-jsonc.js";
import { scratchFolder } from "../../support/scratch.js";

const read = (content) => readJsonFile(join(scratchFolder({ "my plan.json": content }), "my plan.json"));

test("a BOM, CRLF, comments and trailing commas read like a clean file", async () => {
  const typed = '\ufeff// note\r\n{ /* 注 */ "url": "http://a//b",\r\n "名": [1, 2,], }\r\n';
  expect(await read(typed)).toEqual({ ok: true, value: { url: "http://a//b", 名: [1, 2] } });
});

test.each([
  ['{\r\n  "a": 1\r\n  "b": 2\r\n}', "my plan.json, line 3, column 3: not valid JSON (comma expected)"],
  ['{"a": 1,\n "a": 2}', 'line 2, column 2: "a" is given twice'],
  ['{"a": 1} {}', "end of file expected"],
  [" // nothing\n", "is empty"],
  [Buffer.from('{"a": "é"}', "latin1"), "save it as UTF-8"],
  ["[".repeat(200_000), "nested too deeply"],
])("a broken file is named with its cause (%#)", async (content, message) => {
  expect((await read(content)).error).toEqual({ missing: false, message: expect.stringContaining(message) });
});

test("a missing file is told from a pipe, which is never opened, and from a huge file", async () => {
  const folder = scratchFolder({ huge: "" });
  execFileSync("mkfifo", [join(folder, "pipe")]);
  truncateSync(join(folder, "huge"), 2 ** 25);
  expect((await readJsonFile(join(folder, "none"))).error.missing).toBe(true);
  expect((await readJsonFile(join(folder, "pipe"))).error.message).toContain("not a regular file");
  expect((await readJsonFile(join(folder, "huge"))).error.message).toContain("limit of 16 MB");
});

test("__proto__ is an ordinary key", async () => {
  const { value } = await read('{"__proto__": {"hooks": 1}}');
  expect([value.hooks, Object.keys(value)]).toEqual([undefined, ["__proto__"]]);
});

test("plain JSON means what it means to JSON.parse", () => {
  const agrees = (text) => {
    expect(parseJsonc(text, "file")).toEqual({ ok: true, value: JSON.parse(text) });
  };
  fc.assert(fc.property(fc.json({ stringUnit: "binary" }), agrees), { seed: 1 });
});
