import { readProcess } from "../../../base/process/process-table.js";
import { allProcesses, isInSandbox } from "./descendants.js";
import type { Refusal, Trap } from "./seccomp-filter.js";

/** For kernels whose Landlock doesn't keep signals inside. Each of these calls names its target first. */
export const SIGNAL_TRAPS: readonly Trap[] = (
  ["kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "pidfd_open"] as const
).map((syscall) => ({ syscall, check: (caller) => refusal(caller.integer(0), caller.pid) }));

/** As for `kill`, 0 is the sender's group, -1 is everyone, and another negative number is a group. */
function refusal(target: number, sender: number): Refusal {
  if (target === -1) return "EPERM";
  if (target > 0) return isInSandbox(target) || !readProcess(target) ? undefined : "EPERM";
  const group = target === 0 ? readProcess(sender)?.group : -target;
  const members = allProcesses().filter((entry) => entry.group === group);
  return members.every(({ pid }) => refusal(pid, sender) === undefined) ? undefined : "EPERM";
}
