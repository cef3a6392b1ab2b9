import { appendFileSync, chmodSync, linkSync, lstatSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { replaceText } from "../../../src/domain/files/replace.js";
import { call, runCalls, testAgent } from "../../support/agent.js";
import { scratchFolder } from "../../support/scratch.js";

const bytes = (text) => Buffer.from(text, "latin1");
const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
const numbered = (length) => Array.from({ length }, (_, index) => `line ${index}\n`).join("");
const edit = (old_text, new_text, more = {}) => ["edit_file", { path: "f", old_text, new_text, ...more }];

describe("edit_file on a large file", () => {
  const large = numbered(150_000);

  it.each([
    ["at the start", large, edit("line 0\nline 1\n", "first\n"), 1],
    ["in the middle, with CRLF", large.replaceAll("\n", "\r\n"), edit("line 70000\nline 70001", "a\nb\nc"), 69_998],
    ["at the end, behind a BOM", `\ufeff${large}`, edit("line 149999\n", "é"), 149_997],
    ["of matches that are far apart", `${large}line 9\n`, edit("line 9\n", "nine\n", { replace_all: true }), 7],
  ])("makes a change %s, and numbers its diff as the file is", async (_name, before, change, firstLine) => {
    const { old_text: oldText, new_text: newText, replace_all: all = false } = change[1];
    const { read, results } = await runCalls([change], { files: { f: before } });
    expect(read("f") === replaceText(before, { oldText, newText, all }).value.text).toBe(true);
    expect(results[0].detail.hunks[0]).toMatchObject({ oldStart: firstLine, newStart: firstLine });
  });

  it("names the file's own lines when a quote matches twice", async () => {
    const { results } = await runCalls([edit("line 100000\n", "x")], { files: { f: `${large}line 100000\n` } });
    expect(results[0].output).toContain("lines 100001, 150001");
  });

  it("keeps a secret beside the change, and out of its diff", async () => {
    const secret = ["ghp", "Zq8Lm3Xv7Rt1Kd9Wb5Yh2Nc6Jp4Gs0FaUeQo"].join("_");
    const { read, results } = await runCalls([edit("port = 1", "port = 2")], {
      files: { f: `${large}token = ${secret}\nport = 1\n` },
    });
    expect(read("f").slice(large.length)).toBe(`token = ${secret}\nport = 2\n`);
    expect(results[0].detail.hunks[0].lines).toContain(" token = [masked by indusagi]");
  });
});

describe("edit_file", () => {
  it.each([
    ["CRLF, and the one LF", "p\r\nq\r\nr\n", "p\nq", "p\nz", "p\r\nz\r\nr\n"],
    ["the local ending for new lines", "a\nb\r\nc\r\n", "b", "b1\nb2", "a\nb1\r\nb2\r\nc\r\n"],
    ["a BOM", "\ufeffk=1", "1", "2", "\ufeffk=2"],
    ["the lack of a BOM and of a last newline", "k=1", "1", "2", "k=2"],
    ["bytes that aren't UTF-8", bytes("n=1\n\xfc\x80"), "n=1", "n=2", bytes("n=2\n\xfc\x80")],
    ["UTF-16", utf16("ключ=1\r\n"), "ключ=1", "ключ=😀\nx", utf16("ключ=😀\r\nx\r\n")],
    ["big-endian UTF-16", utf16("k=1").swap16(), "1", "é", utf16("k=é").swap16()],
    ["dollar signs as text", "<m>", "m", "$&$$$'", "<$&$$$'>"],
    ["characters that share a first half", "😀", "😀", "😁", "😁"],
  ])("keeps %s", async (_name, before, oldText, newText, after) => {
    const { read, results } = await runCalls([edit(oldText, newText)], { files: { f: before } });
    expect(results[0].isError).toBe(false);
    expect(read("f", null)).toEqual(Buffer.from(after));
  });

  it.each([
    [
      "a miss, showing the nearest lines with their whitespace",
      "x\n\t\tgo()\ny\n",
      edit("        go()", "stop()"),
      /2\|→→go\(\)/,
    ],
    [
      "a miss far into a long quote, showing the line that differs",
      numbered(60),
      edit(numbered(50).replace("line 41", "line  41"), "x"),
      /Line 42 of old_text is the first to differ from the file, at line 42\..*\n42\|line 41\n/s,
    ],
    ["a quote with read_file's line numbers", "a\nb\n", edit("1|a\n2|b", "x"), /without the `number\|`/],
    ["more matches than it lists, saying so", "a\n".repeat(30), edit("a", "c"), /9, 10 and more/],
    ["a near miss", "a\nconst total = sum(items);\nb\n", edit("let total = sum(item);", "x"), /2\|const total/],
    ["several matches, naming their lines", "a\nb\na\n", edit("a", "c"), /lines 1, 3/],
    ["overlapping matches", "aaa", edit("aa", "b"), /more than once/],
    ["text that a legacy encoding can't hold", bytes("n=1\xfc"), edit("1", "ü"), /isn't UTF-8/],
  ])("refuses %s", async (_name, before, change, message) => {
    const { read, results } = await runCalls([change], { files: { f: before } });
    expect(results[0]).toMatchObject({ isError: true, output: expect.stringMatching(message) });
    expect(read("f", null)).toEqual(Buffer.from(before));
  });

  it("replaces every match when asked, and reports a diff for the screen", async () => {
    const { read, eventsOf } = await runCalls([edit("a", "c", { replace_all: true })], {
      files: { f: "a\r\nb\r\na\r\n" },
    });
    expect(read("f")).toBe("c\r\nb\r\nc\r\n");
    expect(eventsOf("tool_finished")[0].outcome.detail).toMatchObject({
      kind: "diff",
      path: "f",
      hunks: [{ oldStart: 1 }],
    });
  });

  it("writes through a symlink, and keeps the mode, but spares other hard links", async () => {
    const folder = scratchFolder({ base: "k=1" });
    chmodSync(join(folder, "base"), 0o750);
    linkSync(join(folder, "base"), join(folder, "twin"));
    symlinkSync("base", join(folder, "f"));
    const { read } = await runCalls([edit("1", "2")], { folder });
    expect([read("base"), read("twin")]).toEqual(["k=2", "k=1"]);
    expect([lstatSync(join(folder, "f")).isSymbolicLink(), statSync(join(folder, "base")).mode & 0o777]).toEqual([
      true,
      0o750,
    ]);
  });

  it("loses neither of two edits to one file, from one reply or from two agents", async () => {
    const folder = scratchFolder({ f: "A B C D" });
    const editing = (...letters) => [
      { calls: letters.map((letter) => ({ name: "edit_file", input: edit(letter, letter.toLowerCase())[1] })) },
      { text: "done" },
    ];
    const agents = [editing("A", "B"), editing("C", "D")].map((script) => testAgent({ folder, script }));
    await Promise.all(agents.map(({ agent }) => agent.submit("go")));
    expect(agents[0].read("f")).toBe("a b c d");
  });

  it("changes nothing outside the match, in any text", () => {
    const piece = fc.array(fc.constantFrom("a", "é", "😀", "\n", "\r\n", "$&", "\t")).map((parts) => parts.join(""));
    const lf = (text) => text.replaceAll("\r\n", "\n");
    const holds = (before, inner, after, newText) => {
      const { text } = replaceText(`${before}<${inner}>${after}`, {
        oldText: `<${lf(inner)}>`,
        newText,
        all: false,
      }).value;
      expect([text.startsWith(before), text.endsWith(after), lf(text)]).toEqual([
        true,
        true,
        lf(before) + lf(newText) + lf(after),
      ]);
    };
    fc.assert(fc.property(piece, piece, piece, piece, holds), { seed: 3, numRuns: 500 });
  });
});

describe("write_file", () => {
  const write = (content) => ["write_file", { path: "f", content }];
  const read = ["read_file", { path: "f" }];

  it("creates folders, and may overwrite its own work", async () => {
    const path = "a b/ü/c.txt";
    const bench = await runCalls(["1", "2"].map((content) => ["write_file", { path, content }]));
    expect(bench.read(path)).toBe("2");
  });

  it("keeps a replaced file's BOM and line endings, which the model never saw", async () => {
    const bench = await runCalls([read, write("x\ny\n")], { files: { f: "\ufeffa\r\nb\r\n" } });
    expect(bench.results[0].output).toBe("1|a\n2|b");
    expect(bench.read("f")).toBe("\ufeffx\r\ny\r\n");
  });

  it("asks for no read of an empty file, which has nothing to lose", async () => {
    expect((await runCalls([write("new")], { files: { f: "" } })).read("f")).toBe("new");
  });

  it("refuses a file that this agent has not read, even after editing it", async () => {
    const bench = await runCalls([edit("1", "2"), write("gone")], { files: { f: "1 mine" } });
    expect([bench.results[1].output, bench.read("f")]).toEqual([expect.stringContaining("not read it"), "2 mine"]);
  });

  it("refuses a file that this agent has read only in part, until it has read the rest in any order", async () => {
    const part = (offset) => ["read_file", { path: "f", offset, max_lines: 1 }];
    const calls = [part(3), part(1), write("lost"), part(2), write("new")];
    const { results } = await runCalls(calls, { files: { f: "1\n2\n3\n" } });
    expect([results[2].isError, results[4].isError]).toEqual([true, false]);
  });

  it("refuses a file whose middle a compaction cut before the model saw it", async () => {
    const files = { f: "a line of the file, which is long\n".repeat(700) };
    const bench = await runCalls([read, write("lost")], { files, card: { contextWindow: 8000 } });
    expect(bench.requests[1].messages.at(-1).blocks[0].output).toContain("characters cut");
    expect(bench.read("f")).toBe(files.f);
  });

  it.each([
    ["refuses a file that changed since it was read", (path) => appendFileSync(path, "+user"), "old+user"],
    ["isn't put off by a bare touch", (path) => utimesSync(path, 1, 1), "new"],
  ])("%s", async (_name, meddle, expected) => {
    const folder = scratchFolder({ f: "old" });
    const replies = [call(...read), call(...write("new")), { text: "done" }];
    const script = ({ messages }) => {
      if (messages.length === 3) meddle(join(folder, "f"));
      return replies[(messages.length - 1) / 2];
    };
    const bench = testAgent({ folder, script });
    await bench.agent.submit("go");
    expect(bench.read("f")).toBe(expected);
  });

  it("checks again after an approval", async () => {
    const folder = scratchFolder({ f: "old" });
    async function ask() {
      appendFileSync(join(folder, "f"), "+user");
      return { allow: true };
    }
    const bench = await runCalls([read, write("new")], { folder, mode: "ask", approver: { ask } });
    expect(bench.read("f")).toBe("old+user");
  });
});
