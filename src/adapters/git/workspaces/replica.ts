import { realpathSync, statfsSync } from "node:fs";
import { dirname, relative } from "node:path";
import { displayPath, isInside, isUnder, nameOf } from "../../../domain/paths.js";
import { toolFolderKind } from "../../../domain/undo/coverage.js";
import type { TreeId } from "../../../ports/snapshots.js";
import { ifPresent } from "../../base/files/file-failures.js";
import { makePrivateFolderSync } from "../../base/files/private-files.js";
import { pathIn, statOf } from "../snapshots/disk.js";
import type { Manifest } from "../snapshots/manifest.js";
import { gitDirsOf, isRepositoryInReach } from "../snapshots/user-repository.js";
import { FilePlacer } from "./file-placer.js";
import { copyLinkedPackages } from "./linked-packages.js";
import { childPath, filesAt, listFiles } from "./listing.js";
import type { Mirror } from "./mirror.js";
import { copyGitFolder, headOf } from "./private-git.js";
import { excludedIn, type Source } from "./source.js";

/** The most that is copied of one ignored folder, and of all of them. */
const LIMITS = { entries: 500_000, bytes: 2 ** 34, shareOfFreeDisk: 0.25 };

/** A whole copy of the source. Paths are relative to `root`. */
export interface Replica {
  readonly root: string;
  /** What it holds besides ignored files. */
  readonly tree: TreeId;
  readonly ignored: readonly string[];
  /** Ignored data that is too large to copy. */
  readonly oversized: readonly string[];
  /** The user's object folder, of the topmost repository and of all of them. */
  readonly objects: string | undefined;
  readonly allObjects: readonly string[];
}

export interface ReplicaOptions {
  /** Where git in the copy finds one of the user's object folders. */
  seenAt(objects: string): string;
  /** Whether an ignored folder that holds these names is of any use in this copy. */
  canUse(names: readonly string[]): boolean;
}

/** Brings a mirror up to date with its source, and gives each of its repositories a private git folder. */
export async function replicate(source: Source, mirror: Mirror, options: ReplicaOptions): Promise<Replica> {
  const repositories = new Map<string, string>();
  let facts = { ignored: [] as readonly string[], oversized: [] as string[] };
  const { tree, unsettled } = await source.whileCopying(async (ignored) => {
    const last = mirror.lastOriginal();
    const { listing, tooMany } = await listSource(source, last, new Set(ignored));
    const namesIn = (folder: string) => listing.listings.get(folder)?.split("/") ?? [];
    const tooLarge = [...tooMany, ...overBudget(listing, ignored, mirror)];
    const useless = ignored.filter((path) => !options.canUse(namesIn(path)));
    const leftOut = new Set([...tooLarge, ...useless]);
    await mirror.update({ root: source.root, listing, leftOut }, last);
    await copyLinkedPackages(mirror.runner, source, ignored, mirror.root);

    for (const folder of listing.listings.keys()) {
      if (!namesIn(folder).includes(".git") || isUnder(folder, leftOut) || !folder.isWellFormed()) continue;
      const checkout = pathIn(source.root, folder);
      if (!isRepositoryInReach(checkout, source)) continue;
      const objects = copyRepository(source.root, mirror.root, folder, options);
      if (objects) repositories.set(folder, objects);
    }
    // A build folder that can't be written would fail the build, while a missing one only slows it.
    const isRebuilt = (path: string) => toolFolderKind(nameOf(path), namesIn(path)) && nameOf(path) !== "node_modules";
    facts = { ignored, oversized: tooLarge.filter((path) => !isRebuilt(path)) };
  });
  const placer = new FilePlacer(mirror.root);
  for (const path of unsettled) placer.remove(path);
  const allObjects = [...new Set(repositories.values())];
  return { root: mirror.root, tree, ...facts, objects: repositories.get("."), allObjects };
}

/** Stops listing an ignored folder once it has proved too crowded. */
async function listSource(source: Source, last: Manifest, ignored: ReadonlySet<string>) {
  const excluded = new Set(excludedIn(source));
  const counts = new Map<string, { readonly top: string; entries: number }>();
  const countOf = (folder: string): ReturnType<typeof counts.get> => {
    if (folder === "." || counts.has(folder)) return counts.get(folder);
    const count = ignored.has(folder) ? { top: folder, entries: 0 } : countOf(dirname(folder));
    if (count) counts.set(folder, count);
    return count;
  };
  const listing = await listFiles(source.root, last, (path) => {
    const count = ignored.size > 0 ? countOf(dirname(path)) : undefined;
    return excluded.has(path) || (count !== undefined && ++count.entries > LIMITS.entries);
  });
  const tooMany = new Set([...counts.values()].flatMap(({ top, entries }) => (entries > LIMITS.entries ? top : [])));
  return { listing, tooMany };
}

/** The largest ignored paths, as many as it takes for the rest to fit. */
function overBudget(listing: Manifest, ignored: readonly string[], mirror: Mirror): string[] {
  makePrivateFolderSync(dirname(mirror.root));
  const { bavail, bsize } = statfsSync(dirname(mirror.root));
  let room = Math.min(LIMITS.bytes, (bavail * bsize + bytesAt(mirror.listing(), ".")) * LIMITS.shareOfFreeDisk);
  const bySize = ignored.map((path) => ({ path, bytes: bytesAt(listing, path) })).sort((a, b) => a.bytes - b.bytes);
  return bySize.flatMap(({ path, bytes }) => {
    room -= bytes;
    return room < 0 ? path : [];
  });
}

export function bytesAt(listing: Manifest, path: string): number {
  return filesAt(listing, path).reduce((sum, file) => sum + (listing.entries.get(file)?.size ?? 0), 0);
}

/** Gives the user's object folder, unless `.git` leads to no repository. */
function copyRepository(from: string, to: string, folder: string, { seenAt }: ReplicaOptions): string | undefined {
  const dirs = gitDirsOf(pathIn(from, folder));
  const objects = dirs && statOf(`${dirs.own}/HEAD`) && ifPresent(() => realpathSync(`${dirs.shared}/objects`));
  // A `.git` is untrusted, and what it leads to becomes readable.
  if (!dirs || !objects || nameOf(objects) !== "objects") return undefined;
  // `git rm` needs a submodule's git folder inside its parent's, and a sandbox wouldn't let it move one there.
  const modules = headOf(from) && `${gitDirsOf(from)?.own}/modules`;
  const inParent =
    modules && isInside(dirs.own, modules) ? `.git/modules/${displayPath(dirs.own, modules)}` : undefined;
  const entry = childPath(folder, ".git");
  copyGitFolder(dirs, `${to}/${inParent ?? entry}`, seenAt(objects));
  if (inParent) new FilePlacer(to).write(entry, `gitdir: ${relative(`/${folder}`, `/${inParent}`)}\n`);
  return objects;
}
