import { once } from "../../../domain/once.js";
import { displayPath, isUnder, parentsOf } from "../../../domain/paths.js";
import { type Change, type FileState, isFolder } from "../../../domain/undo/change.js";
import type { Gitlink, TreeId } from "../../../ports/snapshots.js";
import { statOf } from "../snapshots/disk.js";
import { editTree } from "../snapshots/edit-tree.js";
import { isSafePath } from "../snapshots/file-names.js";
import { Manifest } from "../snapshots/manifest.js";
import type { Repository } from "../snapshots/repository.js";
import { scan } from "../snapshots/scanner.js";
import { TreeScope } from "../snapshots/tree-scope.js";
import { gitMode, pathsIn } from "../snapshots/trees.js";
import { ignoredAmong } from "./ignored-among.js";
import type { LeaseRecord } from "./lease-record.js";
import type { Site } from "./site.js";
import { gitlinkChanges, isRealFolder, readIndex, submodulesIn } from "./submodules.js";
import type { TouchedFiles } from "./touched-files.js";

export interface CaptureRequest {
  readonly site: Site;
  readonly record: LeaseRecord;
  readonly touched: TouchedFiles;
  readonly include: readonly string[];
  /** The ignore rules that hold beside the `.gitignore` files. */
  readonly rules: string;
  /** Whether the user had this file when the workspace was made. */
  existed(path: string): boolean;
}

export interface Capture {
  readonly tree: TreeId;
  /** The touched files that the tree doesn't speak for. */
  readonly left: TouchedFiles;
  readonly gitlinks: readonly Gitlink[];
}

/** The leased tree with a workspace's changes. Only touched files are read, and git never runs in its repository. */
export async function capture(repository: Repository, request: CaptureRequest): Promise<Capture> {
  const { site, record, touched } = request;
  const leased = once(() => pathsIn(repository, record.tree));
  const hasSubmodules = Object.keys(record.submodules).length > 0 || touched.present.has(".gitmodules");
  const submodules = hasSubmodules ? await submodulesIn(repository, site.hostPath) : undefined;
  const gitlinks = submodules ? gitlinkChanges(record.submodules, submodules) : [];

  const present = [...touched.present.keys()].filter(isSafePath);
  const { files, store } = await unignoredFiles(repository, request, present);
  const ignored = present.filter((path) => !files.has(path));
  if (ignored.length > 0) {
    const checkouts = [".", ...gitlinks.map(({ path }) => path)];
    const indexes = await Promise.all(checkouts.map((checkout) => readIndex(repository, site.hostPath, checkout)));
    const [inTree, tracked] = [await leased(), new Set(indexes.flatMap((index = []) => index.map(({ path }) => path)))];
    const usersIgnored = new Set(record.ignored);
    const isUsers = (path: string) => isUnder(path, usersIgnored) && request.existed(path);
    await store(ignored.filter((path) => inTree.has(path) || (tracked.has(path) && !isUsers(path))));
  }

  const vanished = [...new Set([...touched.gone, ...record.written.filter((path) => !touched.present.has(path))])];
  const inTree = vanished.length > 0 ? await leased() : new Set<string>();
  const removed = new Set(vanished.filter((path) => inTree.has(path)));
  const changes: Change[] = [
    ...Array.from(removed, (path) => ({ path, before: null, after: null })),
    ...Array.from(files, ([path, state]) => ({ path, before: null, after: { ...state, mode: gitMode(state) } })),
  ];
  const cleared = new Set(record.cleared);
  return {
    tree: changes.length > 0 ? await editTree(repository, record.tree, changes) : record.tree,
    left: {
      present: new Map([...touched.present].filter(([path]) => !files.has(path))),
      gone: touched.gone.filter((path) => !removed.has(path) && !cleared.has(path)),
    },
    gitlinks,
  };
}

/** Stores those of the files that a scan of the project would cover. `store` adds others. */
async function unignoredFiles(repository: Repository, request: CaptureRequest, present: readonly string[]) {
  const { site, record, include, rules } = request;
  const usersIgnored = new Set(record.ignored);
  const isInFolder = (path: string) => include.some((one) => one.endsWith("/") && path.startsWith(one));
  const only = [
    ...present.filter((path) => !isUnder(path, usersIgnored) || isInFolder(path)),
    ...include.filter((path) => isSafePath(path) && isFileIn(site, path)),
  ];
  const previous = new Manifest();
  const ignoredIn = (folder: string) =>
    ignoredAmong(repository, site, { folder: displayPath(folder, site.hostPath), files: only, rules });
  const scope = new TreeScope(
    repository,
    { ignoredIn },
    // The user's ignored files stay out, whatever the teammate does to `.gitignore`.
    { root: site.hostPath, checkout: undefined, previous, only, include, omit: record.ignored },
  );
  const files = new Map<string, FileState>();
  const refuse = (path: string) => new Error(`${path} can't be read; change its permissions`);
  if (only.length > 0) {
    const { manifest, unreadable } = await scan(site.hostPath, previous, scope);
    if (unreadable[0]) throw refuse(unreadable[0]);
    for (const [path, entry] of manifest.entries) if (!isFolder(entry)) files.set(path, entry);
  }
  async function store(paths: readonly string[]): Promise<void> {
    const found = paths.flatMap((path) => {
      const stats = statOf(`${site.hostPath}/${path}`);
      return stats ? { path, stats } : [];
    });
    const blobs = await scope.store(found);
    for (const { path, stats } of found) {
      const blob = blobs.get(path);
      if (blob === undefined) throw refuse(path);
      files.set(path, { mode: stats.mode, blob });
    }
  }
  return { files, store };
}

function isFileIn({ hostPath }: Site, path: string): boolean {
  return isRealFolder(hostPath, parentsOf(path)[0] ?? ".") && statOf(`${hostPath}/${path}`)?.isDirectory() === false;
}
