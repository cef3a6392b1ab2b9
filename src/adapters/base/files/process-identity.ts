import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { errorCode } from "./private-files.js";

/** Tells this process from a later one with its pid: its start in clock ticks on Linux, else the present time. */
export function ownStamp(): number {
  return procEntry("self")?.startTicks ?? Date.now();
}

/** Whether the process on this host that had this pid and stamp still runs. In doubt, it does. */
export function isRunning(pid: number, stamp: number): boolean {
  try {
    process.kill(pid, 0);
  } catch (thrown) {
    if (errorCode(thrown) === "ESRCH") return false;
  }
  const entry = procEntry(pid);
  if (entry) return entry.startTicks === stamp && !entry.zombie;
  return process.platform === "linux" || !startedAfter(pid, stamp);
}

function procEntry(pid: number | "self"): { startTicks: number; zombie: boolean } | undefined {
  try {
    const line = readFileSync(`/proc/${pid}/stat`, "utf8");
    // The program's name, in parentheses, may hold spaces. These are the fields from the third on.
    const fields = line.slice(line.lastIndexOf(")") + 2).split(" ");
    return { startTicks: Number(fields[19]), zombie: fields[0] === "Z" };
  } catch {
    return undefined;
  }
}

function startedAfter(pid: number, time: number): boolean {
  try {
    const options = { env: { LC_ALL: "C", TZ: "UTC" }, encoding: "utf8", stdio: "pipe", timeout: 2000 } as const;
    const started = execFileSync("/bin/ps", ["-o", "lstart=", "-p", String(pid)], options);
    return Date.parse(`${started.trim()} UTC`) > time;
  } catch {
    return false;
  }
}
