import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { modelServer } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";
import { call, ROOT, runNode, runSource } from "./programs.js";

const example = (name) => join(ROOT, "docs/examples", `${name}.mjs`);

test("the manual's first five lines get an answer, and the program then ends by itself", async () => {
  const [, source] = /```js\n(.*?)\n```/s.exec(readFileSync(join(ROOT, "docs/library.md"), "utf8"));
  const server = await modelServer([{ text: "An answer." }]);
  expect(source.split("\n")).toHaveLength(5);
  expect(await runSource(source, { env: server.env })).toEqual({ code: 0, stdout: "An answer.\n", stderr: "" });
});

test("the scripted unit tests pass", async () => {
  const { code, stdout } = await runNode(["--test", "--test-reporter=tap", example("scripted-test")]);
  expect(stdout).toContain("# pass 2");
  expect(code).toBe(0);
});

test("the custom tool is the only one offered, and never sees input that breaks its schema", async () => {
  const server = await modelServer([
    call("order_status", { order: "soon" }),
    call("order_status", { order: 1042 }),
    { text: '{"reply":"It has shipped."}' },
  ]);
  const ran = await runNode([example("custom-tool")], { env: server.env });
  expect(ran).toEqual({ code: 0, stdout: "It has shipped.\n", stderr: "" });
  expect(server.requests[0].body.tools.map(({ name }) => name)).toEqual(["order_status"]);
  expect(server.requests[2].results).toEqual([
    expect.stringContaining("order: Invalid input"),
    '{"status":"shipped","on":"3 March"}',
  ]);
});

test("the custom view shows calls, answers and slash commands", async () => {
  const server = await modelServer([call("list_directory"), { text: "One file." }]);
  const cwd = scratchFolder({ "a.txt": "" });
  const { code, stdout } = await runNode([example("custom-view"), "What is here?", "/cost"], { cwd, env: server.env });
  expect(stdout).toMatch(/^## What is here\?\s+- called `list_directory`\s+One file\.\s+## \/cost\s+> .*\$/s);
  expect(code).toBe(0);
});
