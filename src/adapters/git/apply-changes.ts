import { type Change, isFolder } from "../../domain/undo/change.js";
import type { Repository } from "./repository.js";
import { type Plan, planRewrite, rewrite, type Step } from "./rewrite.js";
import { matchesEntry } from "./trees.js";

/** Makes all the changes between two trees, whose paths are absolute, or none. Returns those that are blocked. */
export async function applyChanges(repository: Repository, changes: readonly Change[]): Promise<readonly Change[]> {
  const contents = await contentsAfter(repository, changes);
  const { steps, blocked } = planFor(changes);
  if (blocked.length > 0) return blocked;
  try {
    rewrite(steps, contents, false);
    return [];
  } catch (thrown) {
    await takeBack(repository, steps).catch(() => {});
    throw thrown;
  }
}

/** Half of a change is a tree that nobody checked. Each file gets back the permissions that it was found with. */
async function takeBack(repository: Repository, steps: readonly Step[]): Promise<void> {
  const reversed = steps.map(({ path, before, after }) => ({ path, before: after, after: before }));
  const originals = new Map(steps.map(({ path, found }) => [path, found]));
  const contents = await contentsAfter(repository, reversed);
  const restorations = planFor(reversed).steps.map((step) => ({ ...step, after: originals.get(step.path) ?? null }));
  rewrite(restorations, contents, true);
}

/** In a tree, a folder at a path is no file at that path. */
function planFor(changes: readonly Change[]): Plan {
  const { steps, blocked } = planRewrite(changes, (found, entry) =>
    matchesEntry(isFolder(found) ? null : found, entry),
  );
  return { steps: steps.map((step) => (isFolder(step.found) ? { ...step, found: null } : step)), blocked };
}

function contentsAfter(repository: Repository, changes: readonly Change[]): Promise<Map<string, Buffer>> {
  return repository.readBlobs(changes.flatMap(({ after }) => after?.blob ?? []));
}
