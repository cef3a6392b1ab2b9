import type { Spending } from "../../../ports/conversation.js";
import type { TaskAssignment, TaskReport, TaskStatus, TeamPreview, TeamReport } from "../../../ports/team.js";
import { addSpending, NOTHING_SPENT, totalTokens } from "../../conversation/usage.js";
import { statusOf, type TaskState, type TeamState } from "../runtime/team-state.js";

export function previewOf({ charter: { goal, plan }, tasks }: TeamState): TeamPreview {
  return {
    goal,
    teammates: plan.teammates,
    tasks: tasks.map((task) => ({ ...assignmentOf(task), verify: task.verify })),
    autoAssign: plan.auto_assign !== false,
    verify: plan.verify,
  };
}

/** `advice` says why a team that can be resumed has stopped, and how to go on. */
export function reportOf(state: TeamState, advice?: string): TeamReport {
  const tally = (status: TaskStatus) => state.tasks.filter((task) => statusOf(task) === status).length;
  const completed = tally("completed");
  const reason = [advice, state.ending?.failure].filter(Boolean).join("\n") || undefined;
  const isWhole = state.ending !== undefined && completed === state.tasks.length && reason === undefined;
  const total = amountsOf([...state.spentBy.values()].reduce(addSpending, NOTHING_SPENT));
  return {
    status: isWhole ? "completed" : completed > 0 ? "partial" : "failed",
    team_name: state.charter.name,
    task_assignments: state.tasks.map(assignmentOf),
    total_tasks: state.tasks.length,
    tasks_completed: completed,
    tasks_failed: tally("failed"),
    tasks_skipped: tally("skipped"),
    total_tokens_used: total.tokens,
    total_cost: total.cost,
    reason,
    tasks: state.tasks.map(taskReport),
    agents: [...state.spentBy].map(([name, spent]) => ({ name, ...amountsOf(spent) })),
  };
}

function assignmentOf({ title, target_file, teammate, depends_on }: TaskState): TaskAssignment {
  return { title, target_file: target_file ?? null, assigned_teammate: teammate ?? null, depends_on };
}

function taskReport(task: TaskState): TaskReport {
  const { title, stage, attempts, spent } = task;
  return {
    title,
    status: statusOf(task),
    teammate: task.teammate ?? null,
    attempts,
    checked: stage.kind === "completed" && stage.checked,
    notes: ("notes" in stage && stage.notes) || "",
    files: stage.kind === "completed" ? stage.files : [],
    ...amountsOf(spent),
    reason: "reason" in stage ? stage.reason : undefined,
    patch: stage.kind === "failed" ? stage.patch : undefined,
  };
}

function amountsOf({ usage, cost }: Spending) {
  return { tokens: totalTokens(usage), cost: Number(cost.toFixed(6)) };
}
