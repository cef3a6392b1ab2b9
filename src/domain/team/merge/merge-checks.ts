import type { Result } from "../../../ports/result.js";
import type { SnapshotStore, TreeId } from "../../../ports/snapshots.js";
import type { Attempt } from "../../../ports/team-store.js";
import { ok } from "../../result.js";

const ADDED_CONFLICT_MARKER = /^\+(<{7}|>{7}) /m;

export async function changedPaths(snapshots: SnapshotStore, from: TreeId, to: TreeId): Promise<Result<string[]>> {
  const changes = await snapshots.changes(from, to);
  return changes.ok ? ok(changes.value.map(({ path }) => path)) : changes;
}

export function conflictFeedback(paths: readonly string[]): string {
  return (
    `It conflicts with work that landed meanwhile, in ${paths.join(", ")}. Your copy now holds that work too, with ` +
    "conflict markers where both sides are text; elsewhere, redo your change. Keep what both sides meant."
  );
}

/** A conflict without markers, as in a binary or deleted file, is resolved only if the teammate has changed the file. */
export async function unresolvedConflict(snapshots: SnapshotStore, { conflict, tree }: Attempt) {
  if (!conflict) return undefined;
  const changed = await changedPaths(snapshots, conflict.merged, tree);
  const untouched = conflict.paths.filter((path) => !changed.ok || !changed.value.includes(path));
  if (untouched.length > 0) return `The conflict in ${untouched.join(", ")} is still unresolved.`;
  const patch = await snapshots.patch(conflict.theirs, tree);
  return patch.ok && ADDED_CONFLICT_MARKER.test(patch.value) ? "It still holds conflict markers." : undefined;
}

export function ownershipFeedback(paths: readonly string[]): string {
  return `It changes ${paths.join(", ")}, which another unfinished task owns. Take that change back.`;
}

export function ignoredFeedback(paths: readonly string[]): string {
  return (
    `It would overwrite ${paths.join(", ")}, where the user has something that git ignores. Delete that from your ` +
    "copy, which leaves the user's alone, and say in your answer what the user should change there."
  );
}
