import {
  closeSync,
  constants,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  readSync,
  type Stats,
  statSync,
} from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { parentsOf } from "../../../domain/paths.js";
import { writeAtomicSync } from "../../base/files/atomic-write.js";
import { ifPresent, tryOr } from "../../base/files/file-failures.js";
import { makePrivateFolderSync, writeInPlace } from "../../base/files/private-files.js";
import { nativePath } from "./file-names.js";
import type { FileStats } from "./file-stats.js";

// File access in this folder is synchronous on purpose: over thousands of small files it is several times faster,
// and nothing else in this process can run between a check and the write that depends on it.

export function statOf(path: string): Stats | undefined {
  return ifPresent(() => lstatSync(nativePath(path), { throwIfNoEntry: false }));
}

/** The nearest thing above an absolute path that isn't a real folder, such as a link that leads elsewhere. */
export function obstacleAbove(path: string): string | undefined {
  return parentsOf(path).findLast((parent) => statOf(parent)?.isDirectory() === false);
}

/** Like `statOf`, but undefined for a path that goes through a link. */
export function statWithoutLinks(path: string): Stats | undefined {
  return obstacleAbove(path) === undefined ? statOf(path) : undefined;
}

export function hasContent(stats: Stats): boolean {
  return stats.isFile() || stats.isSymbolicLink();
}

/** A file's bytes or a link's target. A file that has just been swapped for a link or a pipe is not followed. */
export function contentOf(path: string, stats: FileStats): Buffer {
  if (stats.isSymbolicLink()) return readlinkSync(nativePath(path), "buffer");
  const file = openSync(nativePath(path), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    // One read is enough for a file that hasn't grown since it was measured.
    const bytes = Buffer.allocUnsafe(stats.size + 1);
    const length = readSync(file, bytes, 0, bytes.length, 0);
    return length === stats.size ? bytes.subarray(0, length) : readFileSync(file);
  } finally {
    closeSync(file);
  }
}

/** The absolute form of a path that is relative to `root`, or absolute already. It is quicker than `resolve`. */
export function pathIn(root: string, path: string): string {
  if (path === ".") return root;
  return path.startsWith("/") ? path : `${root === "/" ? "" : root}/${path}`;
}

/** The paths of a folder's entries. Empty if the folder is missing. */
export function childPaths(folder: string): string[] {
  return (ifPresent(() => readdirSync(folder)) ?? []).map((name) => `${folder}/${name}`);
}

/** Empty for anything but a readable, regular file. */
export function textOrEmpty(path: string): string {
  return tryOr("", () => (statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, "utf8") : ""));
}

export function uniqueName(): string {
  return Math.random().toString(36).slice(2);
}

/** The resolution of the file system clock that gave this time. Some count whole seconds. */
export function clockTickMs(time: number): number {
  return time % 1000 === 0 ? 2000 : 20;
}

/** Writes a marker and waits for the file system's clock to tick, so that any later change is newer than it. */
export async function markTime(marker: string): Promise<void> {
  writeStoreFile(marker, "");
  // A timer may fire a millisecond early, and a scan's time is rounded down.
  await sleep(clockTickMs(statSync(marker).mtimeMs) + 2);
}

/** Writes a store's file atomically, so it needs no lock. Git's pruning knows the temporary name. */
export function writeStoreFile(path: string, content: Uint8Array | string): void {
  const folder = path.slice(0, path.lastIndexOf("/"));
  const draft = `${folder}/tmp_obj_${uniqueName()}`;
  makePrivateFolderSync(folder);
  writeAtomicSync(path, draft, () => writeInPlace(draft, content));
}
