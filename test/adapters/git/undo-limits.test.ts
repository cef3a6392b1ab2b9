import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { scratchFolder } from "../../support/scratch.js";
import { contentsOf, must, read, setUp, sh } from "./fixtures.js";

const LARGE = "x".repeat(2000);
const limits = { fileBytes: 1000, largeBytes: 0 };
const megabytesIn = (folder) => Number.parseInt(sh(folder, "du -sm ."), 10);

async function unsavedIn(history) {
  const recorder = history.recordTurn({ runId: "look", prompt: "" }, () => {});
  await must(await recorder.changing())();
  const unsaved = await recorder.unsaved();
  await recorder.end();
  return unsaved;
}

describe("past a limit", () => {
  it.each([
    ["a small file overwritten with a large one", "seq 2000 > small"],
    ["a deletion among much output", "rm small; for n in 1 2 3; do seq 2000 > out$n; done"],
    ["a large file deleted", "rm large"],
    ["a large file renamed", "mkdir to; mv large to/moved"],
    ["a large file's mode", "chmod 600 large"],
  ])("undo and redo still cover %s", async (_, command) => {
    const project = scratchFolder({ small: "tiny", large: LARGE });
    const before = contentsOf(project);
    const { turn, undo, redo } = setUp(project, { limits });
    await turn([command]);
    const after = contentsOf(project);
    await undo();
    expect(contentsOf(project)).toEqual(before);
    expect(sh(project, "find . -type f -links +1")).toBe("");
    await redo();
    expect(contentsOf(project)).toEqual(after);
  });

  it("a large file that was changed in place is named, and the rest is undone", async () => {
    const project = scratchFolder({ small: "tiny", large: LARGE });
    const { turn, undo, history } = setUp(project, { limits });
    expect(await unsavedIn(history)).toEqual({
      paths: [join(project, "large")],
      exposed: [join(project, "large")],
      linked: [],
    });
    await turn(["echo more | tee -a small large"]);
    expect((await undo()).uncovered).toEqual(["large couldn't be saved, and won't change."]);
    expect([read(project, "small"), read(project, "large")]).toEqual(["tiny", `${LARGE}more\n`]);
  });

  it("a flood of files pushes out nothing that was covered", async () => {
    const project = scratchFolder({ "z/deep/notes": "mine" });
    const { turn, undo, history } = setUp(project, { limits: { entries: 50 } });
    await turn(["mkdir a; cd a; seq 100 | xargs touch; rm ../z/deep/notes"]);
    await undo();
    expect(read(project, "z/deep/notes")).toBe("mine");
    expect((await unsavedIn(history)).paths).toEqual([`${project}/a/`]);
  });
});

describe("a large file that fits", () => {
  const roomy = { limits: { ...limits, largeBytes: 5000 } };

  it("comes back after writes in place, turn by turn, from one copy a turn", async () => {
    const project = scratchFolder({ large: LARGE });
    const { turn, undo, redo, stateDir } = setUp(project, roomy);
    await turn(["echo 1 >> large", "echo 2 >> large", "echo 3 >> large"]);
    expect(readdirSync(join(stateDir, "snapshots/kept/large"))).toHaveLength(1);
    await turn([": > large"]);
    await undo();
    expect(read(project, "large")).toBe(`${LARGE}1\n2\n3\n`);
    await undo();
    expect(read(project, "large")).toBe(LARGE);
    await redo();
    expect(read(project, "large")).toBe(`${LARGE}1\n2\n3\n`);
  });

  it("goes back to the user's edit between two commands", async () => {
    const project = scratchFolder({ large: LARGE });
    const { turn, undo } = setUp(project, roomy);
    await turn(["echo 1 >> large", { user: "echo mine >> large" }, ": > large"]);
    await undo();
    expect(read(project, "large")).toBe(`${LARGE}1\nmine\n`);
  });

  it("what doesn't fit stays unsaved under a new name, and what the turn made needs no saving", async () => {
    const project = scratchFolder({ large: LARGE, huge: LARGE.repeat(2) });
    const recorder = setUp(project, roomy).history.recordTurn({ runId: "run", prompt: "" }, () => {});
    const ended = must(await recorder.changing());
    sh(project, "mv huge moved; echo >> moved; seq 9000 > made");
    await ended();
    must(await recorder.changing());
    expect((await recorder.unsaved()).paths).toEqual([join(project, "moved")]);
    await recorder.end();
  });
});

describe("the store", () => {
  it("keeps a growing file as deltas", { timeout: 120_000 }, async () => {
    const project = scratchFolder({ log: randomBytes(2 ** 21) });
    const start = contentsOf(project);
    const { turn, history, stateDir } = setUp(project);
    for (let count = 0; count < 30; count++) await turn(["echo line >> log"]);
    expect(megabytesIn(stateDir)).toBeLessThan(25);
    must(await must(await history.undo({ to: 30 })).apply());
    expect(contentsOf(project).log === start.log).toBe(true);
  });

  it("stays under its cap by dropping the oldest turns", { timeout: 120_000 }, async () => {
    const project = scratchFolder({ data: "" });
    const { turn, history, undo, stateDir } = setUp(project, { limits: { storeBytes: 6 * 2 ** 20 } });
    for (let count = 0; count < 12; count++) await turn([{ user: "true" }, "head -c 1000000 /dev/urandom > data"]);
    expect(megabytesIn(stateDir)).toBeLessThan(9);
    expect(must(await history.list()).at(-1).prompt).not.toBe("prompt of run-1");
    expect((await undo()).changes).toEqual([{ path: "data", action: "restore" }]);
  });
});

describe("the list", () => {
  it("numbers turns from the newest, and undo and redo go to any of them", async () => {
    const project = scratchFolder({ a: "0\n" });
    const { turn, history } = setUp(project);
    for (const value of [1, 2, 3]) await turn([`echo ${value} > a`]);
    must(await must(await history.undo({ to: 3 })).apply());
    expect(read(project, "a")).toBe("0\n");
    must(await must(await history.redo({ to: 2 })).apply());
    expect(read(project, "a")).toBe("2\n");
    expect(must(await history.list())).toMatchObject([
      { number: 1, prompt: "prompt of run-3", files: 1, isUndone: true },
      { number: 2, prompt: "prompt of run-2", isUndone: false },
      { number: 3, prompt: "prompt of run-1", isUndone: false },
    ]);
    expect((await history.undo({ to: 4 })).error).toContain("There is no turn 4");
  });

  it("what undo removed can be had back, even when a later turn changed the same file", async () => {
    const project = scratchFolder({ a: "0\n", b: "0\n" });
    const { turn, undo, redo } = setUp(project);
    await turn(["echo typed meanwhile | tee a b"]);
    await undo();
    await turn(["echo later > b"]);
    const { skipped, notes } = await redo();
    expect([read(project, "a"), read(project, "b"), skipped]).toEqual(["typed meanwhile\n", "later\n", ["b"]]);
    expect(read(notes[0].replace(/.* are in /, ""), "b")).toBe("typed meanwhile\n");
  });
});

describe("two agents in one project", () => {
  it.each([[["b", "echo b > b"]], ["echo b > b"]])(
    "each undoes its own, when %j ran during the other's command",
    async (step) => {
      const project = scratchFolder();
      const first = setUp(project);
      const second = setUp(project, { stateDir: first.stateDir });
      const recorder = first.history.recordTurn({ runId: "A", prompt: "A" }, () => {});
      const ended = must(await recorder.changing(undefined, "./build"));
      await second.turn([{ user: "true" }, step, { user: "true" }], "B");
      appendFileSync(join(project, "a"), "a");
      await ended();
      await recorder.end();
      await second.turn(["touch later"], "B2");
      must(await must(await first.history.undo({ among: ["A"] })).apply());
      expect(readdirSync(project).sort()).toEqual(["b", "later"]);
      must(await must(await second.history.undo({ among: ["B"] })).apply());
      expect(readdirSync(project)).toEqual(["later"]);
    },
  );

  it("one undoes while the other's command runs, and that isn't taken for the command's work", async () => {
    const project = scratchFolder();
    const { history, turn } = setUp(project);
    await turn(["touch a"], "A");
    const recorder = history.recordTurn({ runId: "B", prompt: "B" }, () => {});
    const ended = must(await recorder.changing(undefined, "./build"));
    must(await must(await history.undo({ among: ["A"] })).apply());
    sh(project, "touch b");
    await ended();
    await recorder.end();
    expect(must(await must(await history.undo()).apply()).changes).toEqual([{ path: "b", action: "delete" }]);
    expect(existsSync(join(project, "a"))).toBe(false);
  });
});

it("undo and redo restore a file that is too large to compress as it is saved", async () => {
  const bytes = randomBytes(3 * 2 ** 20);
  const project = scratchFolder({ data: bytes });
  const { turn, undo, redo } = setUp(project);
  await turn(["echo more >> data"]);
  await undo();
  expect(readFileSync(join(project, "data")).equals(bytes)).toBe(true);
  await redo();
  expect(readFileSync(join(project, "data")).subarray(bytes.length).toString()).toBe("more\n");
});
