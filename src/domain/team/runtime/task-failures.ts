import type { RunError } from "../../../ports/events.js";
import type { Result } from "../../../ports/result.js";
import type { Attempt, TaskStage } from "../../../ports/team-store.js";
import { ok } from "../../result.js";
import { MAX_ATTEMPTS } from "./prompts.js";
import type { Team } from "./team.js";
import type { TaskState } from "./team-state.js";

/** A task's next stage, or undefined if the team has paused and the task stays as it is. */
export type NextStage = Promise<TaskStage | undefined>;

type Work = Pick<Attempt, "base" | "tree" | "conflict"> & { readonly notes?: string };

/** Fails a task, keeping whatever it changed as a patch. If that can't be kept, the team pauses, and nothing is lost. */
export async function failTask(team: Team, task: TaskState, reason: string, work?: Work): NextStage {
  const stage = await failedStage(team, task, reason, work);
  return stage.ok ? stage.value : team.pauseOnError(stage.error);
}

export async function failedStage(
  { snapshots, log }: Pick<Team, "snapshots" | "log">,
  task: TaskState,
  reason: string,
  work?: Work,
): Promise<Result<TaskStage>> {
  const failed = { kind: "failed", reason, notes: work?.notes } as const;
  const own = work?.conflict?.own ?? work;
  if (!own || own.base === own.tree) return ok(failed);
  const patch = await snapshots.patch(own.base, own.tree);
  const kept = patch.ok ? await log.keepPatch(task.index, patch.value) : patch;
  return kept.ok ? ok({ ...failed, patch: kept.value }) : kept;
}

/** Starts the next attempt, from `restart`. After the last attempt, fails the task. */
export async function retryTask(
  team: Team,
  task: TaskState,
  work: Attempt & Work,
  feedback: string,
  restart: Partial<Attempt> = {},
): NextStage {
  const { attempt, base, tree, editsSeen, conflict, approvedPlan } = work;
  if (attempt >= MAX_ATTEMPTS) return failTask(team, task, `After ${attempt} attempts: ${feedback}`, work);
  return { kind: "working", base, tree, editsSeen, conflict, approvedPlan, ...restart, attempt: attempt + 1, feedback };
}

/** Handles a job's error. One that is no fault of the task pauses the team, and any other fails the task. */
export async function afterError(team: Team, task: TaskState, error: RunError, work?: Work): NextStage {
  if (team.isHalted || error.kind === "cost_budget" || error.kind === "invalid_state") return team.pause(error);
  const stage = await failTask(team, task, error.kind === "aborted" ? "The user stopped it." : error.message, work);
  return stage?.kind === "failed" && error.kind === "model_failed" ? { ...stage, retryable: true } : stage;
}
