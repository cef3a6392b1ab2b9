import { displayPath, isInside, parentsOf } from "../../../domain/paths.js";
import type { Gitlink } from "../../../ports/snapshots.js";
import { statOf } from "../snapshots/disk.js";
import { isSafePath } from "../snapshots/file-names.js";
import type { Repository } from "../snapshots/repository.js";
import { GITLINK_MODE, parseStaged } from "../snapshots/trees.js";
import { gitDirsOf, withReaderOf } from "../snapshots/user-repository.js";
import { headOf } from "./private-git.js";

/** By path, the commit that the index names for a submodule, and the one that is checked out there. */
export type Submodules = Readonly<Record<string, { readonly staged: string; readonly head?: string }>>;

/** Whether the path is a folder under `root` that is reached through no link. */
export function isRealFolder(root: string, path: string): boolean {
  return [...parentsOf(path).reverse(), path].every((part) => statOf(`${root}/${part}`)?.isDirectory());
}

/** The git folder of a checkout in a workspace. Its teammate wrote the way there, so one that leads out is none. */
export function gitDirIn(hostPath: string, checkout: string): string | undefined {
  const own = isRealFolder(hostPath, checkout) ? gitDirsOf(`${hostPath}/${checkout}`)?.own : undefined;
  return own && isInside(own, hostPath) && isRealFolder(hostPath, displayPath(own, hostPath)) ? own : undefined;
}

/** What a checkout's git tracks, by paths in the workspace. Undefined if the teammate has removed or broken its index. */
export async function readIndex(repository: Repository, hostPath: string, checkout = ".") {
  const own = gitDirIn(hostPath, checkout);
  if (!own || !statOf(`${own}/index`)?.isFile()) return undefined;
  const list = (gitDir: string) =>
    repository.git(["ls-files", "-z", "--stage"], { env: { GIT_DIR: gitDir, GIT_INDEX_FILE: `${own}/index` } });
  const output = await withReaderOf(repository, { own, shared: own }, list).catch(() => undefined);
  const prefix = checkout === "." ? "" : `${checkout}/`;
  return output && parseStaged(output).map((entry) => ({ ...entry, path: prefix + entry.path }));
}

/** A checkout's submodules, and theirs. Undefined if its index can't be read. */
export async function submodulesIn(repository: Repository, hostPath: string, checkout = ".") {
  const index = await readIndex(repository, hostPath, checkout);
  if (!index) return undefined;
  const found: Record<string, Submodules[string]> = {};
  for (const { path, blob } of index.filter(({ mode, path }) => mode === GITLINK_MODE && isSafePath(path))) {
    const head = gitDirIn(hostPath, path) && headOf(`${hostPath}/${path}`);
    found[path] = { staged: blob, head };
    if (head && statOf(`${hostPath}/${path}/.gitmodules`))
      Object.assign(found, await submodulesIn(repository, hostPath, path));
  }
  return found;
}

/** What is checked out counts, since that is what the files show and the checks see. */
export function gitlinkChanges(before: Submodules, after: Submodules): Gitlink[] {
  const all = { ...before, ...after };
  return Object.keys(all).flatMap((path): Gitlink | [] => {
    const [old, now] = [before[path], after[path]];
    const isNested = parentsOf(path).some((parent) => Object.hasOwn(all, parent));
    const gitlink = { path, from: old?.head, ...(isNested && { isNested }) };
    if (!now) return gitlink;
    if (now.head && now.head !== old?.head) return { ...gitlink, commit: now.head };
    if (now.staged === old?.staged || now.staged === now.head || isNested) return [];
    throw new Error(
      `the submodule ${path} isn't checked out at its staged commit; run \`git submodule update --init\``,
    );
  });
}
