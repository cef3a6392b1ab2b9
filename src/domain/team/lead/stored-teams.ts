import type { WordRemedy } from "../../../ports/remedy.js";
import type { Result } from "../../../ports/result.js";
import type { SnapshotStore } from "../../../ports/snapshots.js";
import type { TaskStage, TeamLog, TeamRecord, TeamStore } from "../../../ports/team-store.js";
import { fail, ok } from "../../result.js";
import { attemptId } from "../runtime/job-runner.js";
import { failedStage } from "../runtime/team.js";
import { isOver, isRetryable, type TaskState, TeamState } from "../runtime/team-state.js";
import { reportOf } from "./report.js";

const DROPPED = "The team was dropped.";

/** A team whose log this process has locked, and must close. */
export interface OpenTeam {
  readonly state: TeamState;
  readonly log: TeamLog;
}

/** A project's teams, newest first. */
export async function teamsIn(store: TeamStore): Promise<TeamState[]> {
  return (await store.list()).flatMap((records) => TeamState.fold(records) ?? []);
}

export async function openTeam(store: TeamStore, name: string): Promise<Result<OpenTeam>> {
  const opened = await store.open(name);
  if (!opened.ok) return opened;
  const { log, records } = opened.value;
  const state = TeamState.fold(records);
  if (state) return ok({ state, log });
  await log.close();
  return fail(`the journal of ${name} is damaged`);
}

/** Ends an unfinished team for good. What has landed stays, the rest is kept as patches, and the copies are removed. */
export async function dropTeam(name: string, store: TeamStore, snapshots: SnapshotStore, wordRemedy: WordRemedy) {
  const team = await openTeam(store, name);
  if (!team.ok) return team;
  const { state, log } = team.value;
  try {
    if (state.tasks.some(({ stage }) => stage.kind === "landing")) {
      const howToResume = wordRemedy({ code: "resume_team", team: name });
      return fail(`a task's files were being written. Finish that first: ${howToResume}`);
    }
    for (const task of state.tasks.filter((one) => !isOver(one) || isRetryable(one))) {
      const stage = await lastStage(team.value, task, snapshots);
      const saved = stage.ok
        ? await record(team.value, { type: "stage", task: task.index, stage: stage.value })
        : stage;
      if (!saved.ok) return saved;
    }
    const ended = await record(team.value, { type: "ended", failure: DROPPED });
    if (!ended.ok) return ended;
    await snapshots.discard(name);
    return ok(reportOf(state));
  } finally {
    await log.close();
  }
}

async function lastStage(
  { state, log }: OpenTeam,
  task: TaskState,
  snapshots: SnapshotStore,
): Promise<Result<TaskStage>> {
  const { stage, index } = task;
  if (stage.kind === "failed") return ok({ ...stage, retryable: false });
  if (stage.kind === "checking") return failedStage(snapshots, log, task, DROPPED, stage);
  if (stage.kind !== "working") return ok({ kind: "skipped", reason: DROPPED });
  const { attempt, base, tree } = stage;
  const copy = await snapshots.lease({ team: state.charter.name, key: attemptId(index, attempt), base, tree });
  const left = copy.ok ? await copy.value.capture(state.coveredFiles) : copy;
  return left.ok ? failedStage(snapshots, log, task, DROPPED, { ...stage, tree: left.value }) : left;
}

async function record({ state, log }: OpenTeam, entry: TeamRecord): Promise<Result<void>> {
  const saved = await log.append(entry);
  if (saved.ok) state.apply(entry);
  return saved;
}
