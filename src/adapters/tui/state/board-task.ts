import type { TaskStatus, TeamPreview } from "../../../ports/team.js";
import { label } from "../text/untrusted-text.js";

export interface BoardTask {
  /** From 1, as people count. */
  readonly number: number;
  readonly title: string;
  readonly after: readonly number[];
  status: TaskStatus;
  teammate: string | undefined;
}

export function boardTask(task: TeamPreview["tasks"][number], index: number): BoardTask {
  return {
    number: index + 1,
    title: label(task.title),
    after: task.depends_on.map((dependency) => dependency + 1),
    status: "waiting",
    teammate: task.assigned_teammate ?? undefined,
  };
}

/** Whether a teammate is at work on it. */
export function isActive(task: { readonly status: TaskStatus } | undefined): boolean {
  return task?.status === "planning" || task?.status === "working" || task?.status === "checking";
}
