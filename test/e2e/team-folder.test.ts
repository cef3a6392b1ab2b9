import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { call } from "../support/agent.js";
import { runCli } from "../support/cli.js";
import { scratchFolder, scratchRepository, writeFiles } from "../support/scratch.js";
import { mates, task } from "../support/team.js";

it.each([
  ["is empty", {}, ""],
  ["git ignores", { ".gitignore": "apps", "apps/new/old": "1", "apps/new/node_modules/m": "2" }, "12"],
])("a team works in a working folder that %s, and not at the project's root", async (_, files, found) => {
  const project = scratchRepository({ start: "" });
  const cwd = join(project, "apps/new");
  mkdirSync(cwd, { recursive: true });
  writeFiles(project, files);
  const inputs = scratchFolder({
    plan: JSON.stringify({ teammates: mates("x"), tasks: [task("a", { verify: "test -f made" })] }),
    script: JSON.stringify([call("run_command", { command: "cat old node_modules/m > made" }), { text: "done" }]),
  });
  const words = ["team", "run", `${inputs}/plan`, "-m", `scripted/${inputs}/script`, "--permissions", "full"];
  const { stdout } = await runCli("indusagi", words, { cwd, home: scratchFolder() });
  expect(JSON.parse(stdout).tasks).toMatchObject([{ files: ["apps/new/made"], checked: true }]);
  expect(readFileSync(join(cwd, "made"), "utf8")).toBe(found);
});
