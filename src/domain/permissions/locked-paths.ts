import type { ParsedCommand } from "../../ports/command-parser.js";
import type { SandboxPolicy } from "../../ports/shell.js";
import { resolvePath } from "../paths.js";
import { zoneOf } from "./boundary.js";
import { onlyReads } from "./command-effects.js";

/** What these destroy shows in their arguments, and they must be free to move and remove files. */
const PLAIN_PROGRAMS = ["git", "mv", "rm", "mkdir"];
/** Each path is a mount, and a sandbox with thousands takes seconds to start. */
const MAX_LOCKED = 200;
/** A folder with this many unsaved files holds data, and not source code. */
const MANY_FILES = 10;

/** Whether a command may write files that its line doesn't name, as a script does. */
export function mayWriteUnseen({ parts }: ParsedCommand): boolean {
  return parts.some((part) => !onlyReads(part) && !PLAIN_PROGRAMS.includes(part.words[0] ?? ""));
}

/**
 * What the sandbox is to make read-only, so that these files, largest first, stay whole. Where they are too many,
 * folders stand for them. A file that the user listed as writable is left so.
 */
export function pathsToLock(files: readonly string[], policy: SandboxPolicy): string[] {
  const isLockable = (path: string) =>
    path.isWellFormed() && zoneOf(path, policy) === "writable" && !policy.writable.includes(path);
  let paths = files.filter(isLockable);
  while (paths.length > MAX_LOCKED) {
    const counts = new Map<string, number>();
    for (const folder of paths.map(folderOf)) counts.set(folder, (counts.get(folder) ?? 0) + 1);
    const isCrowded = (folder: string) => (counts.get(folder) ?? 0) >= MANY_FILES && isLockable(folder);
    const fewer = [...new Set(paths.map((path) => (isCrowded(folderOf(path)) ? folderOf(path) : path)))];
    if (fewer.length === paths.length) break;
    paths = fewer;
  }
  return paths.slice(0, MAX_LOCKED).sort();
}

function folderOf(path: string): string {
  return resolvePath(path, "..");
}
