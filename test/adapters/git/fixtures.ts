import { execSync } from "node:child_process";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { ProcessSupervisor } from "../../../src/adapters/base/process/supervisor.js";
import { createSnapshotStore } from "../../../src/adapters/git/snapshot-store.js";
import { createUndoHistory } from "../../../src/adapters/git/undo-history.js";
import { scratchFolder } from "../../support/scratch.js";

export function setUp(project, overrides = {}) {
  const supervisor = new ProcessSupervisor();
  const options = { project, stateDir: scratchFolder(), env: process.env, supervisor, exclude: [], ...overrides };
  onTestFinished(() => supervisor.stopAll());
  const history = project && createUndoHistory(options);
  const warnings = [];
  let runs = 0;

  /** Each step is a shell command, `[path, command]` for a file tool, or `{ user: command }`. */
  async function turn(steps, runId = `run-${++runs}`) {
    const recorder = history.recordTurn({ runId, prompt: `prompt of ${runId}` }, (text) => warnings.push(text));
    for (const step of steps) {
      if (step.user) {
        await asUser(project, step.user);
        continue;
      }
      const [path, command] = Array.isArray(step) ? step : [undefined, step];
      const done = must(await recorder.changing(path));
      sh(project, command);
      await done();
    }
    await recorder.end();
  }

  const undo = async () => must(await must(await history.undo()).apply());
  const redo = async () => must(await must(await history.redo()).apply());
  return {
    options,
    stateDir: options.stateDir,
    store: createSnapshotStore(options),
    history,
    warnings,
    turn,
    undo,
    redo,
  };
}

export function must(result) {
  if (!result.ok) throw new Error(result.error);
  return result.value;
}

export function sh(cwd, command) {
  const env = { ...process.env };
  for (const role of ["AUTHOR", "COMMITTER"]) {
    Object.assign(env, { [`GIT_${role}_NAME`]: "Test", [`GIT_${role}_EMAIL`]: "test@example.com" });
  }
  return execSync(`set -e; ${command}`, { cwd, env, encoding: "utf8", stdio: "pipe" });
}

/** Clear of the clock ticks in which our tools ran. */
export async function asUser(cwd, command) {
  await sleep(25);
  sh(cwd, command);
  await sleep(25);
}

export function read(folder, path) {
  return readFileSync(join(folder, path), "utf8");
}

/** Every path with its mode and bytes. */
export function contentsOf(root, { skip = ".git", times = false } = {}) {
  const found = {};
  const visit = (folder) => {
    for (const name of readdirSync(folder, "buffer")) {
      if (name.toString() === skip) continue;
      const path = Buffer.concat([folder, Buffer.from("/"), name]);
      const stats = lstatSync(path);
      const bytes = stats.isFile() ? readFileSync(path, "latin1") : stats.isSymbolicLink() ? readlinkSync(path) : "";
      const key = path.subarray(Buffer.byteLength(root) + 1).toString("latin1");
      found[key] = `${stats.mode.toString(8)} ${times ? stats.ctimeMs : ""} ${bytes}`;
      if (stats.isDirectory()) visit(path);
    }
  };
  visit(Buffer.from(root));
  return found;
}
