import { truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { modelServer, runCli } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";

/** Far more than could be read before the test's time is up. It takes no room, since it is all one hole. */
const ENORMOUS = 2 ** 40;

it.each([
  ["plan.json", ["team", "run", "plan.json"], 2, "16 MB"],
  ["schema.json", ["--output-schema", "schema.json", "go"], 2, "16 MB"],
  ["script.json", ["-m", "scripted/script.json", "go"], 1, "16 MB"],
  ["talk.json", ["--session", "talk.json", "go"], 1, "256 MB"],
  ["talk.jsonl", ["--session", "talk.jsonl", "go"], 1, "left it alone"],
  [".indusagi/settings.json", ["go"], 2, "1 MB"],
  [".mcp.json", ["--trust", "go"], 0, "1 MB"],
  [".agents/skills/a/SKILL.md", ["go"], 0, "1 MB"],
])("an enormous %s is named and refused unread", async (file, args, code, cause) => {
  const cwd = scratchFolder({ [file]: "" });
  truncateSync(join(cwd, file), ENORMOUS);
  const { env } = await modelServer([{ text: "ok" }]);
  expect(await runCli("indusagi", args, { cwd, env })).toMatchObject({
    code,
    stderr: expect.stringMatching(`${file}.* ${cause}`),
  });
});
