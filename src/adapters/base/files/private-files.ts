import { closeSync, constants, fstatSync, mkdirSync, openSync, type Stats, writeFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { fail } from "../../../domain/result.js";
import type { OpenFailure } from "../../../ports/conversation.js";
import type { Result } from "../../../ports/result.js";
import { writeAtomic } from "./atomic-write.js";
import { causeOf, errorCode, tryOr } from "./file-failures.js";
import { realPath, realPathOf } from "./real-path.js";

export const PRIVATE_FOLDER = 0o700;
export const PRIVATE_FILE = 0o600;

export async function makePrivateFolder(folder: string): Promise<void> {
  await mkdir(folder, { recursive: true, mode: PRIVATE_FOLDER });
}

export function makePrivateFolderSync(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER });
}

/** Not atomic, so only for a file that no other process reads yet. */
export function writeInPlace(path: string, content: Uint8Array | string): void {
  writeFileSync(path, content, { mode: PRIVATE_FILE });
}

/** Replaces one of our own files in a single step, through a link if it is one. */
export async function writePrivateFile(path: string, content: string): Promise<void> {
  await makePrivateFolder(dirname(path));
  await writeAtomic(await realPathOf(path), content, PRIVATE_FILE);
}

/** Opens a stored file for `read`. An empty file counts as missing, and an error from `read` refuses the file. */
export function readOwnFile<T>(path: string, read: (fd: number, stats: Stats) => T): Result<T, OpenFailure> {
  let fd: number | undefined;
  try {
    fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const stats = fstatSync(fd);
    if (!stats.isFile()) throw new Error("it is not a regular file");
    if (stats.size === 0) return fail({ kind: "missing", message: `${path} is empty` });
    return { ok: true, value: read(fd, stats) };
  } catch (thrown) {
    if (errorCode(thrown) === "ENOENT") return fail({ kind: "missing", message: `${path} doesn't exist` });
    return fail({ kind: "refused", message: `can't use ${path}, and left it alone: ${causeOf(thrown)}` });
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** Accepts a byte order mark. The error omits the text, since the file may hold anything. */
export function parseOwnJson(text: string): unknown {
  try {
    return JSON.parse(text.replace(/^\uFEFF/, ""));
  } catch {
    throw new Error("it is damaged, or is not a file of ours; move it away or name another");
  }
}

/** Creates a folder and returns its real path, or undefined if that fails. */
export function realFolder(path: string): string | undefined {
  return tryOr(undefined, () => {
    makePrivateFolderSync(path);
    return realPath(path);
  });
}
