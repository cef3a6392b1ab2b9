import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { errorCode, tryOr } from "../files/file-failures.js";

export interface ProcessEntry {
  readonly pid: number;
  readonly parent: number;
  readonly group: number;
  readonly session: number;
  readonly zombie: boolean;
  readonly startTicks: number;
}

/** A stamp that tells this process from a later one with its pid: its start in ticks on Linux, else the time. */
export function ownStamp(): number {
  return readProcess("self")?.startTicks ?? Date.now();
}

/** Whether the process on this host that had this pid and stamp still runs. In doubt, it does. */
export function isRunning(pid: number, stamp: number): boolean {
  try {
    process.kill(pid, 0);
  } catch (thrown) {
    if (errorCode(thrown) === "ESRCH") return false;
  }
  const entry = readProcess(pid);
  if (entry) return entry.startTicks === stamp && !entry.zombie;
  return process.platform === "linux" || !startedAfter(pid, stamp);
}

/** Undefined if the process is gone, or there is no `/proc`. */
export function readProcess(pid: number | "self", proc = "/proc"): ProcessEntry | undefined {
  const line = tryOr("", () => readFileSync(`${proc}/${pid}/stat`, "utf8"));
  if (!line) return undefined;
  // The program's name, in parentheses, may hold spaces. These are the fields from the third on.
  const fields = line.slice(line.lastIndexOf(")") + 2).split(" ", 20);
  const [, parent = 0, group = 0, session = 0] = fields.map(Number);
  const zombie = fields[0] === "Z";
  return { pid: Number.parseInt(line, 10), parent, group, session, zombie, startTicks: Number(fields[19]) };
}

/** For this long, process ids are taken not to have wrapped around, which spares reading the older ones. */
const PID_WRAP_MS = 1000;

/** The processes that may have started since `pid` did, at the time `startedAt`. Empty where there is no `/proc`. */
export function readProcessesSince(pid: number, startedAt: number, proc = "/proc"): ProcessEntry[] {
  const first = Date.now() - startedAt < PID_WRAP_MS ? pid : 0;
  const pids = tryOr([], () => readdirSync(proc)).map(Number);
  return pids.filter((one) => one >= first).flatMap((one) => readProcess(one, proc) ?? []);
}

function startedAfter(pid: number, time: number): boolean {
  return tryOr(false, () => {
    const options = { env: { LC_ALL: "C", TZ: "UTC" }, encoding: "utf8", stdio: "pipe", timeout: 2000 } as const;
    const started = execFileSync("/bin/ps", ["-o", "lstart=", "-p", String(pid)], options);
    return Date.parse(`${started.trim()} UTC`) > time;
  });
}
