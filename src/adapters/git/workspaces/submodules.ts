import { statOf } from "../snapshots/disk.js";
import type { Repository } from "../snapshots/repository.js";
import { GITLINK_MODE, type IndexEntry, parseStaged } from "../snapshots/trees.js";
import { withReaderOf } from "../snapshots/user-repository.js";
import { headOf } from "./private-git.js";
import type { Site } from "./site.js";

/** By path, the commit that the index names for a submodule, and the one that is checked out there. */
export type Submodules = Readonly<Record<string, { readonly staged: string; readonly head?: string }>>;

/** A submodule that a task added, removed or moved to another commit. */
export interface GitlinkChange {
  readonly path: string;
  readonly before?: string;
  readonly after?: string;
}

/** What a workspace's git tracks. Undefined if the teammate has removed or broken its index. */
export async function readIndex(repository: Repository, { hostPath }: Site): Promise<IndexEntry[] | undefined> {
  const own = `${hostPath}/.git`;
  if (!statOf(own)?.isDirectory() || !statOf(`${own}/index`)?.isFile()) return undefined;
  const list = (gitDir: string) =>
    repository.git(["ls-files", "-z", "--stage"], { env: { GIT_DIR: gitDir, GIT_INDEX_FILE: `${own}/index` } });
  const output = await withReaderOf(repository, { own, shared: own }, list).catch(() => undefined);
  return output && parseStaged(output);
}

export function submodulesIn({ hostPath }: Site, index: readonly IndexEntry[]): Submodules {
  const gitlinks = index.filter(({ mode }) => mode === GITLINK_MODE);
  return Object.fromEntries(
    gitlinks.map(({ path, blob }) => [path, { staged: blob, head: headOf(`${hostPath}/${path}`) }]),
  );
}

export function gitlinkChanges(before: Submodules, after: Submodules): GitlinkChange[] {
  return Object.keys({ ...before, ...after }).flatMap((path) => {
    const [old, now] = [before[path], after[path]];
    const hasMoved = now?.head !== undefined && now.head !== (old?.head ?? old?.staged);
    if (!hasMoved && old?.staged === now?.staged) return [];
    // Staging the commit that the user had checked out already changes nothing.
    if (!hasMoved && now && now.staged === old?.head) return [];
    return { path, before: old?.staged, after: hasMoved ? now.head : now?.staged };
  });
}

/** A patch that `git apply --cached` takes. */
export function gitlinkPatch({ path, before, after }: GitlinkChange): string {
  const none = "0".repeat(40);
  const range = `index ${before ?? none}..${after ?? none}`;
  const modes = before && after ? [`${range} 160000`] : [`${after ? "new" : "deleted"} file mode 160000`, range];
  return [
    `diff --git a/${path} b/${path}`,
    ...modes,
    `--- ${before ? `a/${path}` : "/dev/null"}`,
    `+++ ${after ? `b/${path}` : "/dev/null"}`,
    `@@ -${before ? "1" : "0,0"} +${after ? "1" : "0,0"} @@`,
    ...(before ? [`-Subproject commit ${before}`] : []),
    ...(after ? [`+Subproject commit ${after}`] : []),
    "",
  ].join("\n");
}
