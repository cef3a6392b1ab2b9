import type { Attempt } from "../../../ports/team-store.js";
import type { Team } from "../lead/team.js";
import type { TaskState } from "../lead/team-state.js";

const ADDED_CONFLICT_MARKER = /^\+(<{7}|>{7}) /m;

export function conflictFeedback(paths: readonly string[]): string {
  return (
    `It conflicts with work that landed meanwhile, in ${paths.join(", ")}. Your copy now holds that work too, with ` +
    "conflict markers where both sides are text; elsewhere, redo your change. Keep what both sides meant."
  );
}

/** A conflict without markers, as in a binary or deleted file, is resolved only if the teammate has changed the file. */
export async function unresolvedConflict(
  { parts: { snapshots } }: Team,
  { conflict, tree }: Attempt,
): Promise<string | undefined> {
  if (!conflict) return undefined;
  const changes = await snapshots.changes(conflict.merged, tree);
  const untouched = conflict.paths.filter(
    (path) => !changes.ok || !changes.value.some((change) => change.path === path),
  );
  if (untouched.length > 0) return `The conflict in ${untouched.join(", ")} is still unresolved.`;
  const patch = await snapshots.patch(conflict.theirs, tree);
  return patch.ok && ADDED_CONFLICT_MARKER.test(patch.value) ? "It still holds conflict markers." : undefined;
}

export function trespass(team: Team, task: TaskState, files: readonly string[]): string | undefined {
  const owned = team.state.offLimitsTo(task).filter((path) => files.includes(path));
  if (owned.length === 0) return undefined;
  return `It changes ${owned.join(", ")}, which another unfinished task owns. Take that change back.`;
}

export function clashWithUser(paths: readonly string[]): string {
  return `It would overwrite an edit that was made meanwhile to ${paths.join(", ")}.`;
}

export function clashWithIgnored(paths: readonly string[]): string {
  return (
    `It would overwrite ${paths.join(", ")}, where the user has something that git ignores. Delete that from your ` +
    "copy, which leaves the user's alone, and say in your answer what the user should change there."
  );
}
