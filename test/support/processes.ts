import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 20 });

/** A zombie counts as ended. */
export function isRunning(pid) {
  if (process.platform !== "linux") return /^\s*[^Z\s]/.test(spawnSync("ps", ["-o", "stat=", "-p", pid]).stdout);
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** Waits for a command to write a process id to the file. */
export function pidIn(folder, file = "pid") {
  return eventually(() => {
    const text = readFileSync(join(folder, file), "utf8");
    expect(text).toMatch(/^\d+\n$/);
    return Number(text);
  });
}
