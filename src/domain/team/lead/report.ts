import type { Spending } from "../../../ports/conversation.js";
import type { TaskAssignment, TaskReport, TaskStatus, TeamPreview, TeamReport } from "../../../ports/team.js";
import { addSpending, NOTHING_SPENT, totalTokens } from "../../conversation/usage.js";
import { someOf } from "../../text/amounts.js";
import { describeGitlink, describeLeftovers, gitlinksOf, leftBehindBy } from "../runtime/left-behind.js";
import { factsOf, statusOf, type TaskState, type TeamState } from "../runtime/team-state.js";

export function previewOf({ charter: { goal, plan }, tasks }: TeamState): TeamPreview {
  return {
    goal,
    teammates: plan.teammates,
    tasks: tasks.map((task) => ({ ...assignmentOf(task), verify: task.verify })),
    autoAssign: plan.auto_assign !== false,
    verify: plan.verify,
  };
}

/** `pause` says why a team that can be resumed has stopped, and how to go on. */
export function reportOf(state: TeamState, pause?: string): TeamReport {
  const tally = (status: TaskStatus) => state.tasks.filter((task) => statusOf(task) === status).length;
  const completed = tally("completed");
  const reason = [pause, state.ending?.failure].filter(Boolean).join("\n") || undefined;
  const isWhole = state.ending !== undefined && completed === state.tasks.length && reason === undefined;
  const total = amountsOf([...state.spentBy.values()].reduce(addSpending, NOTHING_SPENT));
  const advice = adviceOf(state);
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
    advice: advice.length > 0 ? advice : undefined,
    branch: state.branch,
    tasks: state.tasks.map(taskReport),
    agents: [...state.spentBy].map(([name, spent]) => ({ name, ...amountsOf(spent) })),
  };
}

function adviceOf({ charter, flakyChecks, landed, tasks }: TeamState): string[] {
  const leftoversOf = ({ stage }: TaskState) => factsOf(stage).leftovers ?? [];
  const installing = landed.filter((task) => leftoversOf(task).some(({ installed }) => installed));
  const titles = someOf(installing.map(({ title }) => `"${title}"`));
  const gitlinks = gitlinksOf(...landed.map(({ stage }) => factsOf(stage)));
  const { likelyCheck } = charter;
  return [
    likelyCheck
      ? `The plan has no verify. The project's tests probably run with \`${likelyCheck}\`; run that now.`
      : [],
    installing.length > 0 ? `Install the project's dependencies again, since ${titles} changed them.` : [],
    Array.from(flakyChecks, (command) => `The check \`${command}\` is flaky: it failed and passed on the same files.`),
    gitlinks.filter(({ isNested }) => !isNested).map(describeGitlink),
    tasks.flatMap((task) => leftoversOf(task).flatMap((kept) => describeLeftovers(task.title, kept))),
  ].flat();
}

function assignmentOf({ title, target_file, assignee, depends_on }: TaskState): TaskAssignment {
  return { title, target_file: target_file ?? null, assigned_teammate: assignee ?? null, depends_on };
}

function taskReport(task: TaskState): TaskReport {
  const { title, stage, attempts, spent } = task;
  const { review, candidates } = factsOf(stage);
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
    blocked: stage.kind === "failed" ? stage.blocked : undefined,
    flaky: task.isFlaky,
    review: review && { reasons: review.reasons, approved: review.approved },
    left_behind: leftBehindBy(factsOf(stage)),
    candidates,
  };
}

function amountsOf({ usage, cost }: Spending) {
  return { tokens: totalTokens(usage), cost: Number(cost.toFixed(6)) };
}
