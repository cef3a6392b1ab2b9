import type { RunError } from "../../../ports/events.js";
import type { Result } from "../../../ports/result.js";
import type { Attempt, TaskStage } from "../../../ports/team-store.js";
import { ok } from "../../result.js";
import { MAX_ATTEMPTS } from "./prompts.js";
import type { Team, TeamParts } from "./team.js";
import type { TaskState } from "./team-state.js";

/** A task's next stage, or undefined if the team has paused and the task stays as it is. */
export type NextStage = Promise<TaskStage | undefined>;

type Work = Pick<Attempt, "base" | "tree" | "conflict"> & { readonly notes?: string };

/** Fails a task, keeping whatever it changed as a patch. If that can't be kept, the team pauses, and nothing is lost. */
export async function giveUp(team: Team, task: TaskState, reason: string, work?: Work): NextStage {
  const stage = await failedStage(team.parts, task, reason, work);
  return stage.ok ? stage.value : broken(team, stage.error);
}

export async function failedStage(
  { snapshots, log }: Pick<TeamParts, "snapshots" | "log">,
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

/** Hands work back to its teammate, to carry on from `restart`, unless that was the last attempt. */
export async function sendBack(
  team: Team,
  task: TaskState,
  work: Attempt & Work,
  feedback: string,
  restart: Partial<Attempt> = {},
): NextStage {
  const { attempt, base, tree, editsSeen, conflict, approvedPlan } = work;
  if (attempt >= MAX_ATTEMPTS) return giveUp(team, task, `After ${attempt} attempts: ${feedback}`, work);
  return { kind: "working", base, tree, editsSeen, conflict, approvedPlan, ...restart, attempt: attempt + 1, feedback };
}

/** An order ended in an error. What is no fault of the task pauses the team; the rest fails the task. */
export async function afterError(team: Team, task: TaskState, error: RunError, work?: Work): NextStage {
  const halted = team.parts.host.run.haltedBy !== undefined;
  if (halted || error.kind === "cost_budget" || error.kind === "invalid_state") return team.pause(error);
  const stage = await giveUp(team, task, error.kind === "aborted" ? "The user stopped it." : error.message, work);
  return stage?.kind === "failed" && error.kind === "model_failed" ? { ...stage, retryable: true } : stage;
}

/** Our own machinery failed, such as git or the disk. */
export function broken(team: Team, message: string): undefined {
  return team.pause({ kind: "invalid_state", message });
}
