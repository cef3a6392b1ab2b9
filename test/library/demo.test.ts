import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/scratch.js";
import { runNode } from "./programs.js";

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
