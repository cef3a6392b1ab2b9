import { chmodSync, chownSync, mkdirSync, rmdirSync, rmSync, symlinkSync, unlinkSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { type Change, type FileState, isFolder } from "../../domain/undo/change.js";
import { writeAtomicSync } from "../base/files/atomic-write.js";
import { errorCode, tryOr } from "../base/files/file-failures.js";
import { inspect, obstacleAbove, statOf, statWithoutLinks } from "./disk.js";
import { entriesIn, native } from "./file-names.js";
import { keyFor } from "./object-ids.js";
import { isLink } from "./trees.js";

/** A change to make at an absolute path, with what is there now. */
export interface Step extends Change {
  readonly found: FileState | null;
}

export interface Plan {
  readonly steps: readonly Step[];
  /** Changes whose path holds neither version, or can't be reached without removing or following something else. */
  readonly blocked: readonly Change[];
}

type Holds = (found: FileState | null, version: FileState | null) => boolean;

/** Finds what is left to do of these changes, whose paths are absolute. One already made is no step. */
export function planRewrite(changes: readonly Change[], holds: Holds): Plan {
  const candidates: Step[] = [];
  const blocked: Change[] = [];
  for (const change of changes) {
    const state = stateAt(change.path);
    if (holds(state, change.after)) continue;
    // A file gives way to a folder, or the reverse, in two moves, and a crash can come between them.
    const midway =
      state === null && change.before && change.after && isFolder(change.before) !== isFolder(change.after);
    if (midway || holds(state, change.before)) candidates.push({ ...change, found: state });
    else blocked.push(change);
  }
  const vacated = new Set(candidates.filter(({ after }) => !after || isFolder(after)).map(({ path }) => path));
  const steps: Step[] = [];
  for (const step of candidates) {
    const obstacle = step.after ? obstacleAbove(step.path) : undefined;
    const displacesFolder = step.after && !isFolder(step.after) && statWithoutLinks(step.path)?.isDirectory();
    const stuck = (obstacle && !vacated.has(obstacle)) || (displacesFolder && !emptiedBy(vacated, step.path));
    (stuck ? blocked : steps).push(step);
  }
  return { steps, blocked };
}

/** Something that can't be read matches no version. */
function stateAt(path: string): FileState | null {
  return tryOr<FileState | null>({ mode: 0, blob: "unreadable" }, () => inspect(path));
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
export function rewrite(steps: readonly Step[], contents: ReadonlyMap<string, Buffer>, exactModes: boolean): void {
  const downwards = steps.toSorted((one, other) => (one.path < other.path ? -1 : 1));
  const upwards = downwards.toReversed();
  for (const { path, found } of downwards) if (found && isFolder(found)) chmodSync(native(path), found.mode | 0o700);
  for (const { path, found, after } of upwards) {
    if (!found || (after && isFolder(found) === isFolder(after))) continue;
    if (isFolder(found)) removeIfEmpty(path);
    else unlinkSync(native(path));
  }
  for (const step of downwards) {
    const { path, after } = step;
    if (!after) continue;
    // Checked again, as two names can be one where case doesn't count.
    const obstacle = obstacleAbove(path);
    if (obstacle) throw new Error(`${obstacle} is not a folder`);
    mkdirSync(native(isFolder(after) ? path : dirname(path)), { recursive: true });
    if (!isFolder(after)) replaceFile(step, after, contents, exactModes);
  }
  for (const { path, after } of upwards) if (after && isFolder(after)) chmodSync(native(path), after.mode & 0o7777);
}

/** Runs `act` with our own read-only folders around these steps made writable, as the turn must have made them. */
export function withFoldersUnlocked(steps: readonly Step[], act: () => void): void {
  const stepped = new Set(steps.map(({ path }) => path));
  const locked = [...new Set(steps.map(({ path }) => dirname(path)))].flatMap((folder) => {
    const stats = stepped.has(folder) ? undefined : statWithoutLinks(folder);
    if (!stats?.isDirectory() || stats.uid !== process.getuid?.() || stats.mode & 0o200) return [];
    return { folder: native(folder), mode: stats.mode };
  });
  try {
    for (const { folder, mode } of locked) chmodSync(folder, mode | 0o200);
    act();
  } finally {
    for (const { folder, mode } of locked) chmodSync(folder, mode);
  }
}

function replaceFile(step: Step, next: FileState, contents: ReadonlyMap<string, Buffer>, exactModes: boolean): void {
  const { path, found } = step;
  const content = contents.get(next.blob);
  if (!content) throw new Error(`the content of ${path} is missing`);
  // The name is fixed, so that running again after a crash clears it away.
  const draft = native(`${dirname(path)}/.indusagi-${keyFor(path)}.tmp`);
  rmSync(draft, { force: true });
  writeAtomicSync(native(path), draft, () => {
    if (isLink(next)) symlinkSync(content, draft);
    else {
      const mode = exactModes ? next.mode : inheritedMode(found, next);
      writeFileSync(draft, content, { flag: "wx", mode: mode === undefined ? newFileMode(next) : 0o600 });
      keepOwner(draft, path);
      if (mode !== undefined) chmodSync(draft, mode & 0o7777);
    }
    if (statOf(path)?.isDirectory()) removeEmptyFolders(path);
  });
}

/** Root, as in a container, would otherwise take the user's files from them. */
function keepOwner(draft: string | Buffer, path: string): void {
  const owner = process.getuid?.() === 0 ? (statOf(path) ?? statOf(dirname(path))) : undefined;
  try {
    if (owner) chownSync(draft, owner.uid, owner.gid);
  } catch {
    // Some mounts have no owners to set.
  }
}

/** A file keeps its permissions, but for the right to execute it. */
function inheritedMode(found: FileState | null, next: FileState): number | undefined {
  if (!found || isLink(found)) return undefined;
  if ((found.mode & 0o100) === (next.mode & 0o100)) return found.mode;
  return next.mode & 0o100 ? found.mode | ((found.mode & 0o444) >> 2) : found.mode & ~0o111;
}

/** Before the umask. */
function newFileMode({ mode }: FileState): number {
  return mode & 0o100 ? 0o777 : 0o666;
}

function removeEmptyFolders(folder: string): void {
  for (const { name, type } of entriesIn(folder)) if (type.isDirectory()) removeEmptyFolders(`${folder}/${name}`);
  rmdirSync(native(folder));
}

export function removeIfEmpty(folder: string): void {
  try {
    if (statWithoutLinks(folder)?.isDirectory()) rmdirSync(native(folder));
  } catch (thrown) {
    if (!["ENOTEMPTY", "EEXIST", "EBUSY"].includes(errorCode(thrown) ?? "")) throw thrown;
  }
}
