import type { Result } from "../../../ports/result.js";
import type { Attempt } from "../../../ports/team-store.js";
import { isInside } from "../../paths.js";
import { matchesPath } from "../../permissions/wildcards.js";
import { ok } from "../../result.js";
import { changedPaths, unresolvedConflict } from "../merge/merge-checks.js";
import { gitlinksOf } from "../runtime/left-behind.js";
import type { Team } from "../runtime/team.js";
import type { Stage, TaskState } from "../runtime/team-state.js";

export interface WorkProblem {
  readonly feedback: string;
  /** Set if the work wasn't done at all, as opposed to done wrongly. */
  readonly isUndone?: boolean;
}

/** What is wrong with a task's work that needs neither a check nor a model to see. */
export async function inspectWork(
  { state, snapshots }: Team,
  task: TaskState,
  work: Attempt & Pick<Stage<"checking">, "claim">,
): Promise<Result<WorkProblem | undefined>> {
  const unresolved = await unresolvedConflict(snapshots, work);
  if (unresolved) return ok({ feedback: unresolved });
  const changed = await changedPaths(snapshots, work.base, work.tree);
  if (!changed.ok) return changed;
  const files = changed.value;

  const guarded = files.filter((path) => state.protect.some((glob) => matchesPath(glob, path)));
  const owned = state.offLimitsTo(task).filter((path) => files.includes(path));
  const takeBack = (paths: readonly string[], why: string) =>
    ok({ feedback: `It changes ${paths.join(", ")}, which ${why}. Take that change back.` });
  if (guarded.length > 0) return takeBack(guarded, "the plan protects");
  if (owned.length > 0) return takeBack(owned, "another unfinished task owns");

  const { owns, research, mayChangeNothing } = task;
  if (research || mayChangeNothing || work.claim?.status === "nothing_to_do") return ok(undefined);
  const made = [...files, ...gitlinksOf(work).map(({ path }) => path)];
  if (made.length === 0) return ok({ feedback: "It changed no file.", isUndone: true });
  const isWritten = owns === undefined || made.some((path) => isInside(path.normalize(), owns.normalize()));
  return ok(isWritten ? undefined : { feedback: `It left ${task.target_file} unwritten.`, isUndone: true });
}
