import { chmodSync, copyFileSync, realpathSync, rmSync, type Stats } from "node:fs";
import type { FileState } from "../../domain/undo/change.js";
import type { TreeId } from "../../ports/snapshots.js";
import { hasContent, inspect, makeFolder, statOf } from "./disk.js";
import { encodePath, namesIn, native, parentsOf } from "./file-names.js";
import { type Entry, entryOf, Manifest } from "./manifest.js";
import { layOutRepository, type Repository, writeUnshared } from "./repository.js";
import { matchesEntry } from "./trees.js";

const COPY_CONFIG = "[core]\nrepositoryformatversion = 0\nfilemode = true\n[gc]\nauto = 0\n";

/**
 * Removes all that a copy holds but `spared` folders and the files that are just as `wanted` has them, and returns
 * those files. It follows no link, and reads nothing of the copy's `.git`.
 */
export async function sweep(
  repository: Repository,
  root: string,
  wanted: ReadonlyMap<string, FileState>,
  spared: ReadonlyMap<string, unknown>,
  pristine: Manifest,
): Promise<Map<string, Entry>> {
  const folders = new Set<string>();
  for (const path of [...wanted.keys(), ...spared.keys()]) for (const parent of parentsOf(path)) folders.add(parent);
  const kept = new Map<string, Entry>();
  const strayFolders: string[] = [];

  // A copy's `.git` is nearly always small. Any other folder is refused here, and left to `rm`.
  const discard = (path: string, stats: Stats | undefined) => {
    const absolute = `${root}/${path}`;
    try {
      rmSync(native(absolute), { recursive: path === ".git" || !path.isWellFormed(), force: true });
    } catch (thrown) {
      if (!stats?.isDirectory()) throw thrown;
      strayFolders.push(absolute);
    }
  };

  const visit = (prefix: string) => {
    for (const name of namesIn(`${root}/${prefix}`)) {
      const path = prefix + name;
      const absolute = `${root}/${path}`;
      const stats = statOf(absolute);
      if (stats?.isDirectory() && (folders.has(path) || spared.has(path))) {
        if ((stats.mode & 0o700) !== 0o700) chmodSync(native(absolute), 0o755);
        if (!spared.has(path)) visit(`${path}/`);
        continue;
      }
      const entry = pristine.entries.get(path);
      const candidate = stats && entry?.mode === stats.mode && matchesEntry(entry, wanted.get(path) ?? null);
      if (candidate && (pristine.current(path, stats) || inspect(absolute)?.blob === entry.blob)) {
        kept.set(path, entryOf(stats, entry.blob));
      } else discard(path, stats);
    }
  };
  if (statOf(root)?.isDirectory()) chmodSync(root, 0o700);
  else rmSync(root, { force: true });
  makeFolder(root);
  visit("");
  await repository.programs.remove(strayFolders);
  return kept;
}

interface Checkout {
  readonly root: string;
  readonly base: TreeId;
  readonly tree: TreeId;
  readonly wanted: ReadonlyMap<string, FileState>;
  /** The files already in place. */
  readonly kept: ReadonlyMap<string, Entry>;
  /** For the copy's `info/exclude`. */
  readonly ignoreRules: string;
}

/** Writes the missing files, and a new repository of the copy's own, which borrows our objects and has `base` as HEAD. */
export async function checkOut(repository: Repository, checkout: Checkout): Promise<Manifest> {
  const { root, base, tree, wanted, kept } = checkout;
  const gitDir = `${root}/.git`;
  layOutRepository(gitDir, COPY_CONFIG);
  writeUnshared(`${gitDir}/objects/info/alternates`, `${realpathSync(repository.objects)}\n`);
  writeUnshared(`${gitDir}/info/exclude`, checkout.ignoreRules);
  writeUnshared(`${gitDir}/refs/heads/main`, `${repository.commit(base)}\n`);

  const missing = [...wanted].filter(([path]) => !kept.has(path));
  const index = repository.scratchPath();
  const options = { cwd: root, env: { GIT_WORK_TREE: root, GIT_INDEX_FILE: index } };
  try {
    await repository.git(["read-tree", tree], options);
    const input = encodePath(missing.map(([path]) => `${path}\0`).join(""));
    if (missing.length > 0)
      await repository.git(["checkout-index", "-f", "-u", "-z", "--stdin"], { ...options, input });
    if (base !== tree) await repository.git(["read-tree", "--reset", "-i", base], options);
    copyFileSync(index, `${gitDir}/index`);
  } finally {
    rmSync(index, { force: true });
  }

  const entries = new Map(kept);
  for (const [path, { blob }] of missing) {
    const stats = statOf(`${root}/${path}`);
    if (stats && hasContent(stats)) entries.set(path, entryOf(stats, blob));
  }
  return new Manifest(Date.now(), entries);
}
