import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { scratchRepository } from "../../support/scratch.js";
import { contentsOf, gitStateOf, must, read, setUp, sh } from "./fixtures.js";

/** A turn that has started a job. */
async function withJob() {
  const project = scratchRepository({ a: "a\n", b: "b\n", c: "c\n" });
  const { history, undo } = setUp(project);
  const recorder = history.recordTurn({ runId: "job", prompt: "" }, () => {});
  let settle;
  const ended = new Promise<boolean>((resolve) => (settle = resolve));
  await must(await recorder.changing(undefined, "npm start"))(ended);

  async function tool(command, path?) {
    const done = must(await recorder.changing(path, command));
    sh(project, command);
    await done();
  }
  async function endJob(hasFinished) {
    settle(hasFinished);
    await ended;
    await tool("true", "unused");
  }
  const diff = async () => must(await recorder.end().then(() => history.diff(["job"])));
  return { project, tool, endJob, diff, undo: () => recorder.end().then(undo) };
}

describe("while only a server runs", () => {
  it.each([false, true])("the user's edits and new files stay (it is stopped: %s)", async (isStopped) => {
    const { project, tool, endJob, undo } = await withJob();
    sh(project, "echo mine > a; mkdir new; echo mine > new/file");
    await tool("echo turn > b");
    await tool("echo turn > c", "c");
    if (isStopped) await endJob(false);
    const { notes, uncovered } = await undo();
    expect(["a", "new/file", "b", "c"].map((path) => read(project, path))).toEqual(["mine\n", "mine\n", "b\n", "c\n"]);
    expect(uncovered.join()).toContain("new/file");
    expect(read(notes[0].replace(/.* are in /, ""), "a")).toBe("a\n");
  });

  it("a file tool's change is undone as far as the user's edit before it", async () => {
    const { project, tool, undo } = await withJob();
    sh(project, "echo mine >> a");
    await tool("echo turn >> a", "a");
    await undo();
    expect(read(project, "a")).toBe("a\nmine\n");
  });

  it("the turn's diff leaves out the user's edit", async () => {
    const { project, tool, diff } = await withJob();
    sh(project, "echo mine > a");
    await tool("echo turn > b");
    expect((await diff()).match(/^diff.*/gm)).toEqual(["diff --git a/b b/b"]);
  });

  it("the user's commit stays", async () => {
    const { project, tool, undo } = await withJob();
    sh(project, "echo mine > a; git commit -qam mine");
    const committed = gitStateOf(project);
    await tool("echo turn > b");
    await undo();
    expect(gitStateOf(project)).toEqual(committed);
  });

  it("what is deleted comes back, a repository too", async () => {
    const { project, undo } = await withJob();
    const before = [contentsOf(project), gitStateOf(project)];
    sh(project, "rm -rf a .git");
    await undo();
    expect([contentsOf(project), gitStateOf(project)]).toEqual(before);
  });
});

it("a job that finishes is undone like a command, and an edit after its end stays", async () => {
  const { project, endJob, undo } = await withJob();
  sh(project, "echo job > a; touch made");
  await endJob(true);
  sh(project, "echo mine > b");
  await undo();
  expect([read(project, "a"), existsSync(join(project, "made")), read(project, "b")]).toEqual(["a\n", false, "mine\n"]);
});
