import { chmodSync, chownSync, mkdirSync, rmdirSync, rmSync, symlinkSync, unlinkSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import {
  byPath,
  type Change,
  type FileState,
  isFolder,
  type PlannedChange,
  type RewritePlan,
} from "../../../domain/undo/change.js";
import { writeAtomicSync } from "../../base/files/atomic-write.js";
import { errorCode, tryOr } from "../../base/files/file-failures.js";
import { observePath, obstacleAbove, statOf, statWithoutLinks } from "./disk.js";
import { entriesIn, nativePath } from "./file-names.js";
import { keyFor } from "./object-ids.js";
import type { Repository } from "./repository.js";
import { isLink, matchesEntry } from "./trees.js";

/** Makes all the changes between two trees, whose paths are absolute, or none. Returns those that are blocked. */
export async function applyChanges(repository: Repository, changes: readonly Change[]): Promise<readonly Change[]> {
  const contents = await contentsAfter(repository, changes);
  const { steps, blocked } = planFor(changes);
  if (blocked.length > 0) return blocked;
  try {
    rewrite(steps, contents, false);
    return [];
  } catch (thrown) {
    await rollBack(repository, steps).catch(() => {});
    throw thrown;
  }
}

/** Reverts a partial write, which would be a tree that nobody checked. Each file gets its permissions back. */
async function rollBack(repository: Repository, steps: readonly PlannedChange[]): Promise<void> {
  const reversed = steps.map(({ path, before, after }) => ({ path, before: after, after: before }));
  const originals = new Map(steps.map(({ path, found }) => [path, found]));
  const contents = await contentsAfter(repository, reversed);
  const rollback = planFor(reversed).steps.map((step) => ({ ...step, after: originals.get(step.path) ?? null }));
  rewrite(rollback, contents, true);
}

/** A tree has no entries for folders, so a folder counts as an absent file. */
function planFor(changes: readonly Change[]): RewritePlan {
  const { steps, blocked } = planRewrite(changes, (found, entry) =>
    matchesEntry(isFolder(found) ? null : found, entry),
  );
  return { steps: steps.map((step) => (isFolder(step.found) ? { ...step, found: null } : step)), blocked };
}

function contentsAfter(repository: Repository, changes: readonly Change[]): Promise<Map<string, Buffer>> {
  return repository.readBlobs(changes.flatMap(({ after }) => after?.blob ?? []));
}

type Matches = (found: FileState | null, version: FileState | null) => boolean;

/** Plans these changes, whose paths are absolute, and leaves out those already made. */
export function planRewrite(changes: readonly Change[], matches: Matches): RewritePlan {
  const candidates: PlannedChange[] = [];
  const blocked: Change[] = [];
  for (const change of changes) {
    const state = stateAt(change.path);
    if (matches(state, change.after)) continue;
    // A file gives way to a folder, or the reverse, in two moves, and a crash can come between them.
    const midway =
      state === null && change.before && change.after && isFolder(change.before) !== isFolder(change.after);
    if (midway || matches(state, change.before)) candidates.push({ ...change, found: state });
    else blocked.push(change);
  }
  const vacated = new Set(candidates.filter(({ after }) => !after || isFolder(after)).map(({ path }) => path));
  const steps: PlannedChange[] = [];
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
  return tryOr<FileState | null>({ mode: 0, blob: "unreadable" }, () => observePath(path));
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
export function rewrite(
  steps: readonly PlannedChange[],
  contents: ReadonlyMap<string, Buffer>,
  exactModes: boolean,
): void {
  const downwards = steps.toSorted(byPath);
  const upwards = downwards.toReversed();
  for (const { path, found } of downwards)
    if (found && isFolder(found)) chmodSync(nativePath(path), found.mode | 0o700);
  for (const { path, found, after } of upwards) {
    if (!found || (after && isFolder(found) === isFolder(after))) continue;
    if (isFolder(found)) removeIfEmpty(path);
    else unlinkSync(nativePath(path));
  }
  for (const step of downwards) {
    const { path, after } = step;
    if (!after) continue;
    // Checked again, as two names can be one where case doesn't count.
    const obstacle = obstacleAbove(path);
    if (obstacle) throw new Error(`${obstacle} is not a folder`);
    mkdirSync(nativePath(isFolder(after) ? path : dirname(path)), { recursive: true });
    if (!isFolder(after)) replaceFile(step, after, contents, exactModes);
  }
  for (const { path, after } of upwards) if (after && isFolder(after)) chmodSync(nativePath(path), after.mode & 0o7777);
}

/** Runs `act` with our own read-only folders around these steps made writable, as the turn must have made them. */
export function withFoldersUnlocked(steps: readonly PlannedChange[], act: () => void): void {
  const stepped = new Set(steps.map(({ path }) => path));
  const locked = [...new Set(steps.map(({ path }) => dirname(path)))].flatMap((folder) => {
    const stats = stepped.has(folder) ? undefined : statWithoutLinks(folder);
    if (!stats?.isDirectory() || stats.uid !== process.getuid?.() || stats.mode & 0o200) return [];
    return { folder: nativePath(folder), mode: stats.mode };
  });
  try {
    for (const { folder, mode } of locked) chmodSync(folder, mode | 0o200);
    act();
  } finally {
    for (const { folder, mode } of locked) chmodSync(folder, mode);
  }
}

function replaceFile(
  step: PlannedChange,
  next: FileState,
  contents: ReadonlyMap<string, Buffer>,
  exactModes: boolean,
): void {
  const { path, found } = step;
  const content = contents.get(next.blob);
  if (!content) throw new Error(`the content of ${path} is missing`);
  // The name is fixed, so that running again after a crash clears it away.
  const draft = nativePath(`${dirname(path)}/.indusagi-${keyFor(path)}.tmp`);
  rmSync(draft, { force: true });
  writeAtomicSync(nativePath(path), draft, () => {
    if (isLink(next)) symlinkSync(content, draft);
    else {
      const mode = exactModes ? next.mode : inheritedMode(found, next);
      const modeBeforeUmask = next.mode & 0o100 ? 0o777 : 0o666;
      writeFileSync(draft, content, { flag: "wx", mode: mode === undefined ? modeBeforeUmask : 0o600 });
      keepOwner(draft, path);
      if (mode !== undefined) chmodSync(draft, mode & 0o7777);
    }
    if (statOf(path)?.isDirectory()) removeEmptyFolders(path);
  });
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
