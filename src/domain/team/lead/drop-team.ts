import type { Result } from "../../../ports/result.js";
import type { SnapshotStore } from "../../../ports/snapshots.js";
import type { TeamReport } from "../../../ports/team.js";
import type { TaskStage, TeamRecord, TeamStore } from "../../../ports/team-store.js";
import { fail, ok } from "../../result.js";
import { attemptId } from "./jobs.js";
import { reportOf } from "./report.js";
import { type HeldTeam, holdTeam } from "./stored-teams.js";
import { failedStage } from "./task-failures.js";
import { isOver, isRetryable, type TaskState } from "./team-state.js";

const DROPPED = "The team was dropped.";

/** Ends an unfinished team for good. What has landed stays, the rest is kept as patches, and the copies are removed. */
export async function dropTeam(name: string, store: TeamStore, snapshots: SnapshotStore): Promise<Result<TeamReport>> {
  const held = await holdTeam(store, name);
  if (!held.ok) return held;
  try {
    const ended = await endTasks(held.value, snapshots);
    if (!ended.ok) return ended;
    await snapshots.discard(name);
    return ok(reportOf(held.value.state));
  } finally {
    await held.value.log.close();
  }
}

async function endTasks(team: HeldTeam, snapshots: SnapshotStore): Promise<Result<void>> {
  const { state } = team;
  if (state.tasks.some(({ stage }) => stage.kind === "landing")) {
    return fail(`a task's files were being written. Finish that first: indusagi team resume ${state.charter.name}`);
  }
  for (const task of state.tasks.filter((one) => !isOver(one) || isRetryable(one))) {
    const stage = await lastStage(team, task, snapshots);
    const saved = stage.ok ? await record(team, { type: "stage", task: task.index, stage: stage.value }) : stage;
    if (!saved.ok) return saved;
  }
  return record(team, { type: "ended", failure: DROPPED });
}

async function lastStage(
  { state, log }: HeldTeam,
  task: TaskState,
  snapshots: SnapshotStore,
): Promise<Result<TaskStage>> {
  const { stage, index } = task;
  if (stage.kind === "failed") return ok({ ...stage, retryable: false });
  if (stage.kind === "checking") return failedStage({ snapshots, log }, task, DROPPED, stage);
  if (stage.kind !== "working") return ok({ kind: "skipped", reason: DROPPED });
  const { attempt, base, tree } = stage;
  const copy = await snapshots.lease({ team: state.charter.name, key: attemptId(index, attempt), base, tree });
  const left = copy.ok ? await copy.value.capture(state.coveredFiles) : copy;
  return left.ok ? failedStage({ snapshots, log }, task, DROPPED, { ...stage, tree: left.value }) : left;
}

async function record({ state, log }: HeldTeam, entry: TeamRecord): Promise<Result<void>> {
  const saved = await log.append(entry);
  if (saved.ok) state.apply(entry);
  return saved;
}
