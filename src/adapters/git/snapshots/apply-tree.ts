import { type Change, isFolder, type PlannedChange, type RewritePlan, reversed } from "../../../domain/undo/change.js";
import { type OwnAccess, TO_WRITE, withOwnAccess } from "./own-access.js";
import type { Repository } from "./repository.js";
import { planRewrite, rewrite, stateAt } from "./rewrite.js";
import { matchesEntry } from "./trees.js";

/** Makes all the changes between two trees, whose paths are absolute, or none. Returns those that are blocked. */
export function applyChanges(repository: Repository, changes: readonly Change[]): Promise<readonly Change[]> {
  return withOwnAccess(TO_WRITE, async (access) => {
    // Contents are read first, so that nothing is waited for between the check of a file and its write.
    const contents = await contentsAfter(repository, changes);
    const { steps, blocked } = planFor(changes, access);
    if (blocked.length > 0) return blocked;
    try {
      await rewrite(steps, [contents], { access, exactModes: false });
      return [];
    } catch (thrown) {
      await rollBack(repository, steps, access).catch(() => {});
      throw thrown;
    }
  });
}

/** Reverts a partial write, which would be a tree that nobody checked. Each file gets its permissions back. */
async function rollBack(repository: Repository, steps: readonly PlannedChange[], access: OwnAccess): Promise<void> {
  const backwards = steps.map(reversed);
  const originals = new Map(steps.map(({ path, found }) => [path, found]));
  const contents = await contentsAfter(repository, backwards);
  const rollback = planFor(backwards, access).steps.map((step) => ({
    ...step,
    after: originals.get(step.path) ?? null,
  }));
  await rewrite(rollback, [contents], { access, exactModes: true });
}

/** A tree has no entries for folders, so a folder counts as an absent file. */
function planFor(changes: readonly Change[], access: OwnAccess): RewritePlan {
  const look = ({ path }: Change) => {
    const found = stateAt(path, access);
    return isFolder(found) ? null : found;
  };
  return planRewrite(changes, look, matchesEntry);
}

function contentsAfter(repository: Repository, changes: readonly Change[]): Promise<Map<string, Buffer>> {
  return repository.readBlobs(changes.flatMap(({ after }) => after?.blob ?? []));
}
