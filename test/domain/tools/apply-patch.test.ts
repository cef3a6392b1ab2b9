import { chmodSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { structuredPatch } from "diff";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { applyHunks } from "../../../src/domain/files/apply-hunks.js";
import { call, runCalls, testAgent } from "../../support/agent.js";
import { modelServer, runCli } from "../../support/cli.js";
import { parseJsonLines } from "../../support/json-lines.js";
import { git, scratchFolder, scratchRepository } from "../../support/scratch.js";

const patch = (...lines) => ({ input: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") });
const apply = (lines, options) => runCalls([["apply_patch", patch(...lines)]], options);
const EVERY_KIND = [
  ...["*** Add File: new/b.txt", "+b"],
  ...["*** Update File: a.txt", "@@", " one", "-two", "+2"],
  ...["*** Update File: run.sh", "*** Move to: bin/run.sh", "-old", "+new"],
  "*** Delete File: gone.txt",
];
const FILES = { "a.txt": "one\ntwo\n", "run.sh": "old\n", "gone.txt": "bye\n" };

describe("a patch to a large file", () => {
  const filler = "    pass\n".repeat(100_000);
  const file = (first, second) => `${filler}def a():\n    ${first}\n${filler}def b():\n    ${second}\n${filler}`;
  const files = { f: file("go()", "go()") };

  it("finds a hunk under its @@ line, and numbers its diff as the file is", async () => {
    const { read, results } = await apply(["*** Update File: f", "@@ def b():", "-    go()", "+    stop()"], { files });
    expect(read("f") === file("go()", "stop()")).toBe(true);
    expect(results[0].detail.hunks).toMatchObject([{ oldStart: 200_001, newStart: 200_001 }]);
  });

  it("adds a hunk that quotes nothing at the file's end", async () => {
    const { read } = await apply(["*** Update File: f", "@@", "-def a():", "+def c():", "@@", "+end"], { files });
    expect(read("f") === `${files.f.replace("def a", "def c")}end\n`).toBe(true);
  });

  it("refuses a hunk that matches in two distant places", async () => {
    const { results } = await apply(["*** Update File: f", "@@", "-    go()", "+    stop()"], { files });
    expect(results[0].output).toContain("lines 100002, 200004");
  });
});

describe("a patch", () => {
  it("adds, edits, moves and deletes, and a moved file keeps its mode", async () => {
    const folder = scratchFolder(FILES);
    chmodSync(join(folder, "run.sh"), 0o755);
    const { read, results } = await apply(EVERY_KIND, { folder });
    expect(readdirSync(folder).sort()).toEqual(["a.txt", "bin", "new"]);
    expect(["a.txt", "new/b.txt", "bin/run.sh"].map((path) => read(path))).toEqual(["one\n2\n", "b\n", "new\n"]);
    expect(statSync(join(folder, "bin/run.sh")).mode & 0o777).toBe(0o755);
    expect(results[0].detail.files.map(({ path }) => path)).toEqual([
      "new/b.txt",
      "a.txt",
      "run.sh",
      "bin/run.sh",
      "gone.txt",
    ]);
  });

  it.each([
    ["a hunk misses", ["*** Update File: last.txt", "-absent", "+x"], /hunk 1 was not found/],
    ["a write fails", ["*** Update File: last.txt", "-last", "+x"], /read-only/],
    ["a line is malformed", ["*** Update File: last.txt", "last"], /must begin with a space/],
  ])("changes nothing if %s", async (_name, ending, reason) => {
    const folder = scratchRepository({ ...FILES, "last.txt": "last\n" });
    chmodSync(join(folder, "last.txt"), 0o444);
    const { results } = await apply([...EVERY_KIND, ...ending], { folder });
    expect(results[0].output).toMatch(reason);
    expect(git(folder, "status", "--porcelain")).toBe("");
    expect(readdirSync(folder).sort()).toEqual([".git", "a.txt", "gone.txt", "last.txt", "run.sh"]);
  });

  it.each([
    ["CRLF and a BOM", "\ufeffone\r\ntwo\r\nend", "\ufeffone\r\n2\r\n3\r\nend"],
    ["mixed endings and spaces after the context", "x\none  \r\ntwo\r\ny\n", "x\none  \r\n2\r\n3\r\ny\n"],
    ["no final line break", "one\ntwo", "one\n2\n3"],
  ])("keeps %s", async (_name, before, after) => {
    const { read } = await apply(["*** Update File: a.txt", " one", "-two", "+2", "+3"], {
      files: { "a.txt": before },
    });
    expect(read("a.txt")).toBe(after);
  });

  it("keeps UTF-16 and a legacy encoding", async () => {
    const files = { wide: Buffer.from("\ufeffé\nold\n", "utf16le"), latin: Buffer.from("é\nold\n", "latin1") };
    const { read } = await apply(
      Object.keys(files).flatMap((path) => [`*** Update File: ${path}`, "-old", "+new"]),
      { files },
    );
    expect(read("wide", "utf16le")).toBe("\ufeffé\nnew\n");
    expect(read("latin", "latin1")).toBe("é\nnew\n");
  });

  it("is refused where it could mean two places, and an @@ line chooses", async () => {
    const files = { "a.py": "def f():\n  return 1\ndef f2():\n  return 1\n" };
    const change = ["-  return 1", "+  return 2"];
    const calls = [[], ["@@ def f2"]].map((anchor) => [
      "apply_patch",
      patch("*** Update File: a.py", ...anchor, ...change),
    ]);
    const { results, read } = await runCalls(calls, { files });
    expect(results[0].output).toContain("matches more than once (lines 2, 4)");
    expect(read("a.py")).toBe("def f():\n  return 1\ndef f2():\n  return 2\n");
  });

  const METHODS = "class A:\n  def close():\n    c = 3\n    d = 4\nclass B:\n  def close():\n    d = 4\n";
  const SECOND = ["-    d = 4", "+    d = 5"];

  it.each([
    [
      "an @@ line that fits two places",
      ["@@ def close():", "-    c = 3", "+    c = 0", "@@ def close():", ...SECOND],
      METHODS,
    ],
    ["@@ lines that name the class", ["@@ class B:", "@@ def close():", ...SECOND], METHODS.replace(/4\n$/, "5\n")],
    [
      "a repeated @@ line",
      ["@@ class A:", "-    c = 3", "+    c = 0", "@@ class A:", ...SECOND],
      METHODS.replace("3", "0").replace("4", "5"),
    ],
    [
      "shared context",
      ["-class A:", "+class C:", "   def close():", "@@", "   def close():", "-    c = 3"],
      METHODS.replace("A", "C").replace("    c = 3\n", ""),
    ],
    [
      "a blank line between hunks",
      ["-class A:", "+class C:", "", "@@", "-class B:", "+class D:"],
      METHODS.replace("A", "C").replace("B", "D"),
    ],
  ])("with %s changes only what it can mean", async (_name, lines, after) => {
    expect((await apply(["*** Update File: a.py", ...lines], { files: { "a.py": METHODS } })).read("a.py")).toBe(after);
  });

  it("may name a file twice", async () => {
    const lines = [
      "*** Add File: b",
      "+1",
      "*** Update File: b",
      "-1",
      "+2",
      "*** Update File: b",
      "*** Move to: c",
      "-2",
      "+3",
    ];
    const { read, exists } = await apply(lines);
    expect(read("c")).toBe("3\n");
    expect(exists("b")).toBe(false);
  });

  it.each([
    [["*** Add File: a.txt", "+x"], /not read it in full/],
    [["*** Delete File: a.txt", "*** Add File: a.txt", "+x"], /not read it in full/],
    [["*** Update File: run.sh", "*** Move to: a.txt"], /would move to exists/],
    [["*** Delete File: link"], /it is a link/],
  ])("loses no file through %j", async (lines, reason) => {
    const folder = scratchFolder(FILES);
    symlinkSync("a.txt", join(folder, "link"));
    const { results, read } = await apply(lines, { folder });
    expect(results[0].output).toMatch(reason);
    expect(read("a.txt")).toBe(FILES["a.txt"]);
  });

  it("made from any two texts turns the one into the other, or is refused", () => {
    const text = fc
      .array(fc.constantFrom("a", "b", "c", "d", "  e", "", "é"), { minLength: 1, maxLength: 30 })
      .map((lines) => `${lines.join("\n")}\n`);
    let applied = 0;
    const holds = (before, after) => {
      const hunks = structuredPatch("", "", before, after).hunks.map(({ lines }) => ({ anchors: [], lines }));
      const patched = applyHunks(before, hunks);
      if (patched.ok) applied++;
      expect(patched.value ?? patched.error).toEqual(patched.ok ? after : expect.stringContaining("more than once"));
    };
    fc.assert(fc.property(text, text, holds), { seed: 14, numRuns: 500 });
    expect(applied).toBeGreaterThan(450);
  });
});

describe("each file of a patch", () => {
  it("passes the gate, and one refusal stops all", async () => {
    const asked = [];
    const approver = {
      ask: async ({ subject, hunks }) => ({ allow: asked.push([subject.split("/").at(-1), hunks?.[0].lines]) < 2 }),
    };
    const { exists } = await apply(EVERY_KIND, { files: FILES, mode: "ask", approver });
    expect(asked).toEqual([
      ["b.txt", ["+b"]],
      ["a.txt", [" one", "-two", "+2"]],
    ]);
    expect(exists("new")).toBe(false);
  });

  it("triggers the hooks on edit_file and write_file, with its path", async () => {
    const log = join(scratchFolder(), "log");
    const hooks = { afterTool: [{ command: `cat >> ${log}; echo >> ${log}`, tools: ["edit_file", "write_file"] }] };
    const { read, folder } = await apply(EVERY_KIND, { files: FILES, settings: { hooks } });
    const seen = parseJsonLines(read(`../${log.split("/").slice(-2).join("/")}`));
    expect(seen.map(({ tool, input }) => `${tool} ${input.path}`)).toEqual([
      "write_file new/b.txt",
      "edit_file a.txt",
      "edit_file run.sh",
      "write_file bin/run.sh",
      "write_file gone.txt",
    ]);
    expect(seen[1]).toMatchObject({
      folder,
      partOf: "apply_patch",
      input: { old_text: "one\ntwo", new_text: "one\n2" },
    });
  });

  it("can be refused by a hook", async () => {
    const hooks = { beforeTool: [{ command: "! grep -q gone.txt", tools: ["write_file"] }] };
    const { results, read } = await apply(EVERY_KIND, { files: FILES, settings: { hooks } });
    expect(results[0].detail.kind).toBe("denied");
    expect(read("a.txt")).toBe(FILES["a.txt"]);
  });
});

describe("a GPT model", () => {
  it("writes a patch as plain text, which undo takes back", async () => {
    const server = await modelServer([
      { thinking: "Edit.", ...call("apply_patch", patch(...EVERY_KIND)) },
      { text: "done" },
    ]);
    const place = { cwd: scratchRepository(FILES), home: scratchFolder(), env: server.env };
    expect((await runCli("indusagi", ["-m", "gpt-6.2-sol", "-p", "go"], place)).stdout).toBe("done\n");
    const { tools, input } = server.requests[1].body;
    expect(tools.filter(({ name }) => /edit|write|patch/.test(name))).toMatchObject([
      { type: "custom", format: { syntax: "lark" } },
    ]);
    expect(tools.filter(({ type, strict }) => type === "function" && !strict)).toEqual([]);
    expect(input.at(-1)).toMatchObject({
      type: "custom_tool_call_output",
      output: expect.stringContaining("D gone.txt"),
    });
    await runCli("indusagi", ["undo", "--yes"], place);
    expect(git(place.cwd, "status", "--porcelain")).toBe("");
  });

  it("hands its history to a model that edits in the other way", async () => {
    const server = await modelServer([call("apply_patch", patch(...EVERY_KIND)), { text: "one" }, { text: "two" }]);
    const { agent } = testAgent({ model: "gpt-6.2-sol", env: server.env, files: FILES });
    await agent.submit("go");
    agent.model = testAgent({ model: "sonnet", env: server.env }).agent.model;
    expect((await agent.submit("go on")).answer).toBe("two");
    expect(server.requests[2].tools.filter((name) => /edit|write|patch/.test(name))).toEqual([
      "write_file",
      "edit_file",
    ]);
  });
});
