import { chooseFilesToSave, type UndoLimits } from "../../../domain/undo/coverage.js";
import { locate } from "../../../domain/undo/git-data.js";
import { isDiskUnwritable } from "../../base/files/file-failures.js";
import { storeBlobs } from "../snapshots/blobs.js";
import { pathIn } from "../snapshots/disk.js";
import type { Manifest } from "../snapshots/manifest.js";
import type { ScannedFile } from "../snapshots/scanner.js";
import type { UndoContext } from "./context.js";
import { largeBlob, objectBlobs } from "./kept-files.js";

/** Each link that waits its turn holds some kilobytes. */
const LINKS_AT_ONCE = 1000;

export interface Saved {
  readonly blobs: ReadonlyMap<string, string>;
  /** The absolute paths and blobs of the files that the limits or the disk kept out. */
  readonly unsaved: ReadonlyMap<string, string>;
  readonly isOutOfRoom: boolean;
  /** Set if the disk refused a write although it seemed to have room, as under a quota. */
  readonly diskError: unknown;
}

interface Surroundings {
  readonly gitDirs: ReadonlySet<string>;
  readonly previous: Manifest;
  readonly storedBytes: number;
}

type GitObject = ScannedFile & { readonly blob: string };

/** Saves as many of these files as the limits and the disk allow. The rest get a blob that only names them. */
export async function saveFiles(
  context: UndoContext,
  files: readonly ScannedFile[],
  around: Surroundings,
): Promise<Saved> {
  const { root, repository, limits, kept } = context;
  const { objects, others } = sortOutObjects(root, files, around.gitDirs);
  const [unkept, stored] = await Promise.all([keepObjects(context, objects), storeOthers()]);
  const { blobs, unsaved, isOutOfRoom, diskError } = stored;
  for (const { path, blob } of objects) blobs.set(path, blob);
  const leftOut = [...unsaved, ...unkept].sort((one, other) => other.stats.size - one.stats.size);
  for (const { path, stats } of leftOut) blobs.set(path, largeBlob(stats));
  return {
    blobs,
    isOutOfRoom,
    diskError,
    unsaved: new Map(leftOut.map(({ path, stats }) => [pathIn(root, path), largeBlob(stats)])),
  };

  async function storeOthers() {
    const regular = others
      .filter(({ stats }) => stats.isFile())
      .map(({ path, stats }) => ({ path, stats, size: stats.size }));
    const links = others.filter(({ stats }) => !stats.isFile());
    const plan = chooseFilesToSave(regular, limits, { usedBytes: around.storedBytes, roomBytes: kept.room() });
    try {
      return {
        ...plan,
        diskError: undefined,
        blobs: await storeBlobs(repository, root, [...links, ...plan.saved], around.previous),
      };
    } catch (thrown) {
      if (!isDiskUnwritable(thrown)) throw thrown;
      return {
        unsaved: regular,
        isOutOfRoom: true,
        diskError: thrown,
        blobs: await storeBlobs(repository, root, links, around.previous),
      };
    }
  }
}

function sortOutObjects(root: string, files: readonly ScannedFile[], gitDirs: ReadonlySet<string>) {
  const namers = new Map(Array.from(gitDirs, (gitDir) => [gitDir, objectBlobs(pathIn(root, gitDir))]));
  const objects: GitObject[] = [];
  const others: ScannedFile[] = [];
  for (const file of files) {
    const at = file.stats.isFile() ? locate(file.path, gitDirs) : undefined;
    const blob = at?.part === "object" && namers.get(at.gitDir)?.(at.name, file.stats);
    if (blob) objects.push({ path: file.path, stats: file.stats, blob });
    else others.push(file);
  }
  return { objects, others };
}

/** Returns the objects that could be neither linked nor copied. */
async function keepObjects({ root, kept, limits }: UndoContext, objects: readonly GitObject[]): Promise<GitObject[]> {
  let allowed = Math.min(limits.snapshotBytes / 2, kept.room() / 2);
  const copy = ({ path, blob, stats }: GitObject) => {
    if (stats.size > allowed) return false;
    allowed -= stats.size;
    return kept.copy(blob, pathIn(root, path), stats);
  };
  const link = ({ path, blob }: GitObject) => kept.link(blob, pathIn(root, path));
  const copied = new Set(worthCopying(objects, limits.copiedObjects).filter(copy));
  const uncopied = objects.filter((object) => !copied.has(object));
  const unkept: GitObject[] = [];
  for (let start = 0; start < uncopied.length; start += LINKS_AT_ONCE) {
    const batch = uncopied.slice(start, start + LINKS_AT_ONCE);
    const linked = await Promise.all(batch.map(link));
    unkept.push(...batch.filter((object, index) => !linked[index] && !copy(object)));
  }
  return unkept;
}

/** The smallest come first, since work that isn't pushed yet is seldom in the pack that a clone began with. */
function worthCopying(objects: readonly GitObject[], most: UndoLimits["copiedObjects"]): GitObject[] {
  const packs = objects.filter(({ path }) => path.includes("/objects/pack/"));
  const candidates = objects.length - packs.length <= most.loose ? objects : packs;
  let bytes = 0;
  return candidates
    .toSorted((one, other) => one.stats.size - other.stats.size)
    .filter(({ stats }) => {
      bytes += stats.size;
      return bytes <= most.bytes;
    });
}
