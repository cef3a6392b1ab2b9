import type { Result } from "../../../ports/result.js";
import type { TreeId } from "../../../ports/snapshots.js";
import type { Conflict } from "../../../ports/team-store.js";
import { ok } from "../../result.js";
import { contestedSubmodules } from "../runtime/left-behind.js";
import { attemptOf, type NextStage, type Team } from "../runtime/team.js";
import { factsOf, type Stage, type TaskState } from "../runtime/team-state.js";
import { changedPaths, conflictFeedback } from "./merge-checks.js";

/** A task can lose a race to each of the others. Beyond that, it may meet this many edits by the user. */
const SPARE_ROUNDS = 10;

export interface Waiting {
  readonly task: TaskState;
  readonly work: Stage<"checking">;
}

/** One task's part of a batch: the change from `base` to `tree`, on top of the parts before it. */
export interface Part extends Waiting {
  readonly base: TreeId;
  readonly tree: TreeId;
  readonly files: readonly string[];
}

export interface Batch {
  readonly parts: readonly Part[];
  /** Work that conflicts with the project as it is. */
  readonly conflicted: readonly (Waiting & { readonly conflict: Conflict })[];
  /** Work that may conflict only with an earlier part, and so waits to see whether that lands. */
  readonly deferred: readonly Waiting[];
  /** Work that moves a submodule which another task has moved meanwhile. Two commits can't be merged as files can. */
  readonly overtaken: readonly (Waiting & { readonly paths: readonly string[] })[];
}

/** Merges each task's work in turn onto the project's tree. */
export async function stack(team: Team, waiting: readonly Waiting[], now: TreeId): Promise<Result<Batch>> {
  const parts: Part[] = [];
  const conflicted: Batch["conflicted"][number][] = [];
  const deferred: Waiting[] = [];
  const overtaken: Batch["overtaken"][number][] = [];
  const landed = team.state.landed.map(({ stage }) => factsOf(stage));
  for (const { task, work } of waiting) {
    const contested = work.leftovers ? contestedSubmodules(work, [...landed, ...parts.map((part) => part.work)]) : [];
    if (contested.length > 0) {
      if (parts.length > 0) deferred.push({ task, work });
      else overtaken.push({ task, work, paths: contested });
      continue;
    }
    const base = parts.at(-1)?.tree ?? now;
    const merge = await team.snapshots.merge(work.base, base, work.tree);
    if (!merge.ok) return merge;
    const { tree, conflicts: paths } = merge.value;
    if (paths.length === 0) {
      const files = await changedPaths(team.snapshots, base, tree);
      if (!files.ok) return files;
      parts.push({ task, work, base, tree, files: files.value });
    } else if (base !== now) deferred.push({ task, work });
    else {
      const userEdits = team.state.outsideEdits.slice(work.editsSeen);
      const editedByUser = paths.filter((path) => userEdits.includes(path));
      const own = { base: work.base, tree: work.tree };
      conflicted.push({ task, work, conflict: { paths, editedByUser, theirs: now, merged: tree, own } });
    }
  }
  return ok({ parts, conflicted, deferred, overtaken });
}

/** Hands a conflict to the task's teammate. It is no fault of the task's, and so costs no attempt. */
export async function afterConflict(team: Team, { task, work, conflict }: Batch["conflicted"][number]): NextStage {
  const { outsideEdits, tasks } = team.state;
  const feedback = conflictFeedback(conflict);
  const merged = { base: conflict.theirs, tree: conflict.merged, editsSeen: outsideEdits.length, conflict };
  if (task.round >= tasks.length + SPARE_ROUNDS)
    return team.retryTask(task, { ...work, conflict: undefined }, feedback, merged);
  return { kind: "working", ...attemptOf(work), ...merged, round: task.round + 1, feedback };
}
