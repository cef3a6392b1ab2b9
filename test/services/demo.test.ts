// These run with no flags, so they need a sandbox that works.
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { call, runNode } from "../library/programs.js";
import { modelServer } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";

test("the demo says that it is scripted, does real work with no key, and leaves nothing behind", async () => {
  const env = { HOME: scratchFolder(), TMPDIR: scratchFolder() };
  const { code, stdout, stderr } = await runNode(["scripts/demo.mjs"], { env });
  expect(stderr).toBe("");
  expect(stdout).toMatch(/^This demo uses a SCRIPTED model/);
  expect(stdout.match(/^\[demo\].*/gm)).toEqual([
    "[demo] Before the agent, the project's tests fail.",
    "[demo] After the agent, the project's tests pass.",
    "[demo] Before the team, the project's tests fail.",
    "[demo] Write discount: completed on attempt 1, checked.",
    "[demo] Write money: completed on attempt 2, checked.",
    "[demo] Write receipt: completed on attempt 1, checked.",
    "[demo] After the team, the project's tests pass.",
  ]);
  expect(code).toBe(0);
  expect([...readdirSync(env.HOME), ...readdirSync(env.TMPDIR)]).toEqual([]);
}, 120_000);

test("the example team lands checked work", async () => {
  const files = {
    "slugify.mjs": 'export const slugify = (text) => text.toLowerCase().split(" ").join("-");\n',
    "slugify.test.mjs": 'import { slugify } from "./slugify.mjs";\nif (slugify("A b") !== "a-b") process.exit(1);\n',
  };
  const server = await modelServer(({ userText, step }) => {
    const path = userText.includes("Your task: Write tests") ? "slugify.test.mjs" : "slugify.mjs";
    return step === 0 ? call("write_file", { path, content: files[path] }) : { text: "Written." };
  });
  const folder = scratchFolder();
  const { code, stdout } = await runNode(["docs/examples/team.mjs", folder], { env: server.env });
  expect(stdout).toContain("Write tests: checking\nWrite tests: completed\nThe team's status: completed");
  expect(code).toBe(0);
  expect(readdirSync(folder).sort()).toEqual(Object.keys(files));
});
