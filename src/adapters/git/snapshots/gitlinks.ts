import { isUnder } from "../../../domain/paths.js";
import type { Change } from "../../../domain/undo/change.js";
import type { Gitlink, TreeId } from "../../../ports/snapshots.js";
import type { Repository } from "./repository.js";
import { diffTrees, GITLINK_MODE, writeTreeObject } from "./trees.js";

const ANY_GITLINK = { mode: GITLINK_MODE, blob: "0".repeat(40) };

/** The changes that lead to `tree`, as a commit must hold them: with a submodule's commit in place of its files. */
export async function withGitlinks(
  repository: Repository,
  changes: readonly Change[],
  tree: TreeId,
  gitlinks: readonly Gitlink[],
): Promise<Change[]> {
  const own = gitlinks.filter(({ isNested }) => !isNested);
  const paths = new Set(own.map(({ path }) => path));
  const removed = new Set(own.flatMap(({ path, commit }) => (commit ? [] : path)));
  // The files that stay where a submodule was are now the project's own.
  const files = removed.size > 0 ? await diffTrees(repository, writeTreeObject(repository, []), tree) : [];
  return [
    ...changes.filter(({ path }) => !isUnder(path, paths)),
    ...own.map(({ path, commit }) =>
      commit
        ? { path, before: null, after: { mode: GITLINK_MODE, blob: commit } }
        : { path, before: ANY_GITLINK, after: null },
    ),
    ...files.filter(({ path }) => isUnder(path, removed)),
  ];
}
