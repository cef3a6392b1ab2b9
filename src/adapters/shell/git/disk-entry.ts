import {
  chmodSync,
  closeSync,
  constants,
  existsSync,
  fchmodSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  type Stats,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { draftPathFor, writeAtomicSync } from "../../base/files/atomic-write.js";
import { tryOr } from "../../base/files/file-failures.js";

/** What is at a path, with no link followed. */
export type DiskEntry =
  | { readonly kind: "missing" }
  | { readonly kind: "file"; readonly bytes: Buffer; readonly mode: number }
  | { readonly kind: "link"; readonly target: string }
  | { readonly kind: "folder"; readonly names: readonly string[]; readonly inode: number }
  /** A pipe or a device, or what is too large or can't be read. */
  | { readonly kind: "other"; readonly stamp: string };

export const MISSING: DiskEntry = { kind: "missing" };

const MAX_BYTES = 16 * 2 ** 20;
/** A path under the root of a view. */
const IN_VIEW = /^(\/proc\/\d+\/fd\/\d+)\/(.+)$/s;
/** Opens a folder that may be entered but not listed. */
const O_PATH = 0o10000000;
const OWNER_ALL = 0o700;
const OWNER_LISTS = 0o500;

export function statsOf(path: string): Stats | undefined {
  return tryOr(undefined, () => lstatSync(path, { throwIfNoEntry: false }));
}

/** Changes whenever the entry does. No program can set a change time back. */
export function stampOf(stats: Stats | undefined): string {
  return stats ? `${stats.ino} ${stats.ctimeMs} ${stats.size}` : "";
}

/** True for a folder whose owner can't look into it. Git may still run what is inside. */
export function isLocked(stats: Stats | undefined): boolean {
  return stats?.isDirectory() === true && (stats.mode & OWNER_LISTS) !== OWNER_LISTS;
}

export function unlock(path: string): void {
  withPinned(path, (pinned) => {
    const stats = statsOf(pinned);
    if (stats && isLocked(stats)) chmodSync(pinned, stats.mode | OWNER_ALL);
  });
}

export function readEntry(path: string, stats = statsOf(path), maxBytes = MAX_BYTES): DiskEntry {
  if (!stats) return MISSING;
  const other: DiskEntry = { kind: "other", stamp: stampOf(stats) };
  return tryOr(other, (): DiskEntry => {
    if (stats.isSymbolicLink()) return { kind: "link", target: readlinkSync(path) };
    if (stats.isDirectory() && !isLocked(stats)) return { kind: "folder", names: readdirSync(path), inode: stats.ino };
    if (!stats.isFile() || stats.size > maxBytes) return other;
    const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
    return { kind: "file", bytes: withOpen(path, flags, (fd) => readFileSync(fd)), mode: stats.mode & 0o777 };
  });
}

/** Any two folders count as the same, since what is in them is compared by itself. */
export function isSame(a: DiskEntry, b: DiskEntry): boolean {
  if (a.kind === "file" && b.kind === "file") return a.mode === b.mode && a.bytes.equals(b.bytes);
  if (a.kind === "link" && b.kind === "link") return a.target === b.target;
  if (a.kind === "other" && b.kind === "other") return a.stamp === b.stamp;
  return a.kind === b.kind;
}

export function textOf(entry: DiskEntry, encoding: BufferEncoding = "utf8"): string {
  return entry.kind === "file" ? entry.bytes.toString(encoding) : "";
}

/** Puts a file or a link at a real path in one step, or makes a folder there. Other entries can't be made. */
export function writeEntry(path: string, entry: DiskEntry): void {
  withPinned(path, (pinned) => {
    const draft = draftPathFor(pinned);
    if (entry.kind === "folder") mkdirSync(pinned);
    if (entry.kind === "link") writeAtomicSync(pinned, draft, () => symlinkSync(entry.target, draft));
    if (entry.kind === "file") writeAtomicSync(pinned, draft, () => createFile(draft, entry.bytes, entry.mode));
  });
}

/** Renames whatever is at one real path to another. */
export function moveEntry(from: string, to: string): void {
  withPinned(from, (source) => withPinned(to, (target) => renameSync(source, target)));
}

export function removeEntry(path: string): void {
  withPinned(path, unlinkSync);
}

function createFile(path: string, bytes: Buffer, mode: number): void {
  withOpen(path, "wx", (fd) => {
    writeFileSync(fd, bytes);
    fchmodSync(fd, mode);
  });
}

/**
 * Gives `act` a name for `path` that leads through no link. On Linux it goes through the open folder, and so holds even
 * if a process swaps that folder meanwhile. A folder that a command has locked is unlocked.
 */
function withPinned(path: string, act: (pinned: string) => void): void {
  const folder = dirname(path);
  const actIn = (fd: number, pinned: string) => {
    const { mode } = fstatSync(fd);
    if ((mode & OWNER_ALL) !== OWNER_ALL) fchmodSync(fd, mode | OWNER_ALL);
    act(join(pinned, basename(path)));
  };
  const [, viewRoot, inside = ""] = IN_VIEW.exec(folder) ?? [];
  if (viewRoot) descend(viewRoot, inside.split("/"), actIn);
  else {
    withOpen(folder, constants.O_RDONLY | constants.O_DIRECTORY, (fd) => {
      const pinned = existsSync("/proc/self/fd") ? `/proc/self/fd/${fd}` : folder;
      if (realpathSync.native(pinned) !== folder) throw new Error("its folder has become a link");
      actIn(fd, pinned);
    });
  }
}

/** In a view, a folder has the same real path as the user's own. So it is opened name by name, through no link. */
function descend(from: string, [name, ...rest]: readonly string[], act: (fd: number, pinned: string) => void): void {
  const flags = constants.O_DIRECTORY | constants.O_NOFOLLOW | (rest.length > 0 ? O_PATH : constants.O_RDONLY);
  withOpen(`${from}/${name}`, flags, (fd) => {
    if (rest.length > 0) descend(`/proc/self/fd/${fd}`, rest, act);
    else act(fd, `/proc/self/fd/${fd}`);
  });
}

function withOpen<T>(path: string, flags: number | string, act: (fd: number) => T): T {
  const fd = openSync(path, flags);
  try {
    return act(fd);
  } finally {
    closeSync(fd);
  }
}
