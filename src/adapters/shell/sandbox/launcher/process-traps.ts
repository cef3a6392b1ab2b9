import { readProcess } from "../../../base/process/process-table.js";
import { allProcesses, isInSandbox } from "./descendants.js";
import type { Refusal, Trap } from "./seccomp-filter.js";

/** For kernels whose Landlock doesn't keep signals inside. Each of these calls names its target first. */
export const SIGNAL_TRAPS: readonly Trap[] = (
  ["kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "pidfd_open"] as const
).map((syscall) => ({ syscall, check: (caller) => refusal(caller.integer(0), caller.pid) }));

/** Landlock lets a command change the limits and the scheduling of any process of the user's. */
export const SCHEDULING_TRAPS: readonly Trap[] = [
  { syscall: "prlimit64", when: { argument: 2, has: "address" }, check: onProcess(0) },
  ...(["sched_setaffinity", "sched_setattr", "sched_setparam", "sched_setscheduler"] as const).map((syscall) => ({
    syscall,
    check: onProcess(0),
  })),
  // The first argument of these says whether the second is one process, a group or a user.
  { syscall: "setpriority", check: (caller) => (caller.integer(0) === 0 ? onProcess(1)(caller) : "EPERM") },
  { syscall: "ioprio_set", check: (caller) => (caller.integer(0) === 1 ? onProcess(1)(caller) : "EPERM") },
];

/** For a call whose argument is a process, or 0 for the caller. */
function onProcess(argument: number): Trap["check"] {
  return (caller) => (caller.integer(argument) > 0 ? refusal(caller.integer(argument), caller.pid) : undefined);
}

/** As for `kill`, 0 is the sender's group, -1 is everyone, and another negative number is a group. */
function refusal(target: number, sender: number): Refusal {
  if (target === -1) return "EPERM";
  if (target > 0) return isInSandbox(target) || !readProcess(target) ? undefined : "EPERM";
  const group = target === 0 ? readProcess(sender)?.group : -target;
  const members = allProcesses().filter((entry) => entry.group === group);
  return members.every(({ pid }) => refusal(pid, sender) === undefined) ? undefined : "EPERM";
}
