import { closeSync, constants, fstatSync, openSync, type Stats } from "node:fs";
import { fail } from "../../../domain/result.js";
import type { OpenFailure } from "../../../ports/conversation.js";
import type { Result } from "../../../ports/result.js";
import { causeOf } from "./file-failures.js";
import { errorCode } from "./private-files.js";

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
