import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { check } from "./job.js";

const PATIENCE_MS = 600_000;

/** Holds the command back until the clock starts, so that forking this large process is not part of its time. */
const GATE = ["/bin/sh", "-c", 'echo >&3; read _ <&3; exec "$@" 3<&-', "gate"];

const groups = new Set<number>();

/** Starts a process as the leader of a group, which `stop` ends whole. */
export function startGroup([file, ...args], { project, env }, stdio) {
  const child = spawn(file, args, { cwd: project, env, stdio, detached: true });
  groups.add(child.pid);
  const stop = () => groups.delete(child.pid) && kill(-child.pid);
  return { child, stop };
}

export function stopAllGroups() {
  for (const pid of groups) kill(-pid);
}

export function kill(pid) {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // It has already ended.
  }
}

/** Runs a command to its end. `talk` may converse with it, and must then close its input. */
export async function timeProcess(argv, site, { talk = undefined, exitCode = 0 } = {}) {
  const report = join(site.root, "peak-kb");
  const stdio = [talk ? "pipe" : "ignore", "pipe", "pipe", "pipe"];
  const { child, stop } = startGroup(["/usr/bin/time", "-f", "%M", "-o", report, ...GATE, ...argv], site, stdio);
  const timer = setTimeout(stop, PATIENCE_MS);
  try {
    const chunks = [];
    child.stdout.on("data", (chunk) => chunks.push(chunk));
    child.stdin?.on("error", () => {});
    const outputs = Promise.all([text(child.stderr), once(child.stdout, "close")]);
    await once(child.stdio[3], "data");
    const start = performance.now();
    child.stdio[3].write("\n");
    talk?.(child);
    const [code, signal] = await once(child, "exit");
    const ms = performance.now() - start;
    stop();
    const [stderr] = await outputs;
    const stdout = Buffer.concat(chunks).toString();
    check(code === exitCode, `ended with ${code ?? signal}: ${stderr.slice(-600)} ${stdout.slice(-600)}`);
    return { figures: { ms, MB: Number(readFileSync(report, "utf8")) / 1024 }, stdout };
  } finally {
    clearTimeout(timer);
    stop();
  }
}

/** The fields of `/proc/<pid>/stat` from the state on, or none if the process has ended. */
export function statOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
  } catch {
    return [];
  }
}
