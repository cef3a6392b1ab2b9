import { closeSync, constants, fstatSync, mkdirSync, openSync, type Stats } from "node:fs";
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

/** Replaces one of our own files in a single step, through a link if it is one. */
export async function writePrivateFile(path: string, content: string): Promise<void> {
  await makePrivateFolder(dirname(path));
  await writeAtomic(await realPathOf(path), content, PRIVATE_FILE);
}

/** Lends `read` one of our stored files. An empty file counts as missing, and what `read` throws is why it is refused. */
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

/** Takes a byte order mark, and keeps the text out of its error, since the file may be anything. */
export function parseOwnJson(text: string): unknown {
  try {
    return JSON.parse(text.replace(/^\uFEFF/, ""));
  } catch {
    throw new Error("it is damaged, or is not a file of ours; move it away or name another");
  }
}

/** Makes the folder if it can, since a rule needs something to hold on to. */
export function realFolder(path: string): string | undefined {
  return tryOr(undefined, () => {
    mkdirSync(path, { recursive: true, mode: PRIVATE_FOLDER });
    return realPath(path);
  });
}
