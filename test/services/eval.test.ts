import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { findProblem } from "../eval/check.js";
import { TASKS } from "../eval/tasks/index.js";
import { solvedFiles } from "../eval/tasks/task.js";
import { hasBubblewrap, Workspace } from "../eval/workspace.js";
import { writeFiles } from "../support/scratch.js";

const TEST_COMMANDS = { javascript: "node --test", python: "python3 -B -m unittest", go: "go test -vet=off ./..." };
const options = { confined: hasBubblewrap(), cache: join(process.env.HOME, "go-cache") };

function workspaceOf(files) {
  const workspace = new Workspace(files);
  onTestFinished(() => workspace.close());
  return workspace;
}

describe.each(TASKS.map((task) => [task.id, task]))("%s", (_id, task) => {
  const problemWith = (files) => findProblem(task, workspaceOf({ ...task.files, ...files }), options);

  it("fails its check before the work, and passes it with the reference solution", async () => {
    expect(await problemWith({})).toEqual(expect.any(String));
    expect(await problemWith(solvedFiles(task))).toBeUndefined();
  });

  if (task.kind !== "fix") return;

  it("has a test that fails until the reference solution is in place", async () => {
    const workspace = workspaceOf(task.files);
    const settings = { signal: new AbortController().signal, confined: false, env: { GOCACHE: options.cache } };
    const runTests = () => workspace.run(TEST_COMMANDS[task.language].split(" "), settings);
    expect(await runTests()).toMatchObject({ code: 1 });
    writeFiles(workspace.project, solvedFiles(task));
    expect(await runTests()).toMatchObject({ code: 0 });
  });

  it("isn't solved by deleting that test", async () => {
    const workspace = workspaceOf(task.files);
    const tests = Object.keys(task.files).filter((path) => path.includes("test"));
    expect(tests).not.toEqual([]);
    for (const path of tests) rmSync(join(workspace.project, path));
    expect(await findProblem(task, workspace, options)).toMatch(/^the check failed/);
  });
});
