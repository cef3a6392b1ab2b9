import { chmodSync, chownSync, mkdirSync, rmdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import {
  byPath,
  type Change,
  type FileState,
  isFolder,
  type PlannedChange,
  type RewritePlan,
  UNKNOWN,
} from "../../../domain/undo/change.js";
import { writeAtomicSync } from "../../base/files/atomic-write.js";
import { errorCode, tryOr } from "../../base/files/file-failures.js";
import { hasContent, obstacleAbove, statOf, statWithoutLinks } from "./disk.js";
import { entriesIn, nativePath } from "./file-names.js";
import { keyFor, objectId } from "./object-ids.js";
import { type OwnAccess, ownContentOf } from "./own-access.js";
import { isLink } from "./trees.js";

/** A file's bytes, or a function that puts the file at the given path. */
export type Content = Buffer | ((path: string | Buffer) => void);
type ContentBatches = Iterable<ReadonlyMap<string, Content>> | AsyncIterable<ReadonlyMap<string, Content>>;
type Matches = (found: FileState | null, version: FileState | null) => boolean;

/** No stored version is larger. */
const MAX_HASHED_BYTES = 2 ** 29;

/** What an absolute path holds now. `keep` is given its content, if it has any. */
export function stateAt(
  path: string,
  access: OwnAccess,
  keep?: (content: Buffer, blob: string) => void,
): FileState | null {
  access.reach(path);
  const stats = statWithoutLinks(path);
  if (!stats) return null;
  if (stats.isDirectory()) return { mode: access.modeOf(path, stats), blob: "" };
  if (!hasContent(stats) || stats.size > MAX_HASHED_BYTES) return UNKNOWN;
  const content = tryOr(undefined, () => ownContentOf(path, stats));
  if (!content) return UNKNOWN;
  const blob = objectId("blob", content);
  keep?.(content, blob);
  return { mode: stats.mode, blob };
}

/** Plans these changes, whose paths are absolute, and leaves out those already made. `look` tells what is there. */
export function planRewrite(
  changes: readonly Change[],
  look: (change: Change) => FileState | null,
  matches: Matches,
): RewritePlan {
  const candidates: PlannedChange[] = [];
  const blocked: Change[] = [];
  for (const change of changes) {
    const state = tryOr(UNKNOWN, () => look(change));
    const holds = (version: FileState | null) => state !== UNKNOWN && matches(state, version);
    if (holds(change.after)) continue;
    if (isHalfMade(change, state) || holds(change.before)) candidates.push({ ...change, found: state });
    else blocked.push(change);
  }
  const vacated = new Set(candidates.filter(({ after }) => !after || isFolder(after)).map(({ path }) => path));
  const steps: PlannedChange[] = [];
  for (const step of candidates) {
    const obstacle = step.after ? obstacleAbove(step.path) : undefined;
    const displacesFolder = step.after && !isFolder(step.after) && statWithoutLinks(step.path)?.isDirectory();
    const isEmptied = () => tryOr(false, () => emptiedBy(vacated, step.path));
    const stuck = (obstacle && !vacated.has(obstacle)) || (displacesFolder && !isEmptied());
    (stuck ? blocked : steps).push(step);
  }
  return { steps, blocked };
}

/** Whether a path is as a crash in the middle of this change would leave it. */
function isHalfMade({ path, before, after }: Change, found: FileState | null): boolean {
  if (!after || isFolder(before) === isFolder(after)) return false;
  // A file gives way to a folder, or the reverse, in two moves.
  if (!found) return before !== null;
  // A new folder has the umask's mode at first, and is open to its owner until it has been filled.
  if (!isFolder(found) || !isFolder(after)) return false;
  return found.mode === (after.mode | 0o700) || tryOr(false, () => entriesIn(path).length === 0);
}

/** Whether no file is left in a folder once these paths are gone. */
function emptiedBy(removed: ReadonlySet<string>, folder: string): boolean {
  return entriesIn(folder).every(({ name, type }) => {
    const path = `${folder}/${name}`;
    return type.isDirectory() ? emptiedBy(removed, path) : removed.has(path);
  });
}

/**
 * Carries out a plan, replacing each file in one step. A folder that still holds something is left.
 * `exactModes` is false when the modes are git's, which tell only whether a file is executable.
 */
export async function rewrite(
  steps: readonly PlannedChange[],
  contents: ContentBatches,
  { access, exactModes }: { readonly access: OwnAccess; readonly exactModes: boolean },
): Promise<void> {
  const downwards = steps.toSorted(byPath);
  for (const { path, found, after } of downwards.toReversed()) {
    if (!found || (after && isFolder(found) === isFolder(after))) continue;
    if (isFolder(found)) removeIfEmpty(path);
    else rmSync(nativePath(path), { force: true });
  }
  const byBlob = new Map<string, PlannedChange[]>();
  for (const step of downwards) {
    const { path, after } = step;
    if (after && isFolder(after)) {
      makeFolder(path, path, after.mode | 0o700);
      chmodSync(nativePath(path), (after.mode | 0o700) & 0o7777);
      access.leaveWith(path, after.mode);
    } else if (after) byBlob.get(after.blob)?.push(step) ?? byBlob.set(after.blob, [step]);
  }
  for await (const batch of contents) {
    for (const [blob, content] of batch) {
      for (const step of byBlob.get(blob) ?? []) replaceFile(step, step.after as FileState, content, exactModes);
      byBlob.delete(blob);
    }
  }
  const [unwritten] = byBlob.values();
  if (unwritten) throw new Error(`the content of ${unwritten[0]?.path} is missing`);
}

/** The way to `path` is checked again, as two names can be one where case doesn't count. */
function makeFolder(folder: string, path: string, mode?: number): void {
  const obstacle = obstacleAbove(path);
  if (obstacle) throw new Error(`${obstacle} is not a folder`);
  const isNew = mkdirSync(nativePath(folder), { recursive: true, mode }) !== undefined;
  if (isNew) keepOwner(nativePath(folder), dirname(folder));
}

function replaceFile(step: PlannedChange, next: FileState, content: Content, exactModes: boolean): void {
  const { path, found } = step;
  makeFolder(dirname(path), path);
  // The name is fixed, so that running again after a crash clears it away.
  const draft = nativePath(`${dirname(path)}/.indusagi-${keyFor(path)}.tmp`);
  rmSync(draft, { force: true });
  writeAtomicSync(nativePath(path), draft, () => {
    if (isLink(next) && typeof content !== "function") symlinkSync(content, draft);
    else {
      const mode = exactModes ? next.mode : inheritedMode(found, next);
      const modeBeforeUmask = next.mode & 0o100 ? 0o777 : 0o666;
      if (typeof content === "function") content(draft);
      else writeFileSync(draft, content, { flag: "wx", mode: mode === undefined ? modeBeforeUmask : 0o600 });
      keepOwner(draft, path);
      if (mode !== undefined) chmodSync(draft, mode & 0o7777);
    }
    if (statOf(path)?.isDirectory()) removeEmptyFolders(path);
  });
  // Renaming a hard link over another name of the same file leaves both.
  if (typeof content === "function") rmSync(draft, { force: true });
}

/** Keeps a file's owner when running as root, as in a container. */
function keepOwner(draft: string | Buffer, path: string): void {
  const owner = process.getuid?.() === 0 ? (statOf(path) ?? statOf(dirname(path))) : undefined;
  // Some mounts have no owners to set.
  if (owner) tryOr(undefined, () => chownSync(draft, owner.uid, owner.gid));
}

/** A file keeps its permissions, but for the right to execute it. */
function inheritedMode(found: FileState | null, next: FileState): number | undefined {
  if (!found || isLink(found)) return undefined;
  if ((found.mode & 0o100) === (next.mode & 0o100)) return found.mode;
  return next.mode & 0o100 ? found.mode | ((found.mode & 0o444) >> 2) : found.mode & ~0o111;
}

function removeEmptyFolders(folder: string): void {
  for (const { name, type } of entriesIn(folder)) if (type.isDirectory()) removeEmptyFolders(`${folder}/${name}`);
  rmdirSync(nativePath(folder));
}

export function removeIfEmpty(folder: string): void {
  try {
    if (statWithoutLinks(folder)?.isDirectory()) rmdirSync(nativePath(folder));
  } catch (thrown) {
    if (!["ENOTEMPTY", "EEXIST", "EBUSY"].includes(errorCode(thrown) ?? "")) throw thrown;
  }
}
