import type { TaskStatus } from "../../../ports/team.js";

/** Whether a teammate is at work on it. */
export function isActive(task: { readonly status: TaskStatus } | undefined): boolean {
  return task?.status === "planning" || task?.status === "working" || task?.status === "checking";
}
