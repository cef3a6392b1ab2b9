import { readFileSync, statSync } from "node:fs";
import { fail, messageOf, ok } from "../../../domain/result.js";
import { formatBytes } from "../../../domain/text/amounts.js";
import type { Result } from "../../../ports/result.js";
import { errorCode } from "./file-failures.js";

export interface FileProblem {
  readonly missing: boolean;
  /** Names the file. */
  readonly message: string;
}

const MAX_BYTES = 16 * 2 ** 20;

/**
 * Reads a file that a person typed. A pipe or a device is refused, since reading one may never end. Synchronous,
 * because every start waits for these small files and the thread pool costs more than they do.
 */
export function readTextFile(path: string, maxBytes = MAX_BYTES): Result<string, FileProblem> {
  const refuse = (cause: string, missing = false) => fail({ missing, message: `${path} ${cause}` });
  try {
    const stats = statSync(path);
    if (!stats.isFile()) return refuse("is not a regular file");
    if (stats.size > maxBytes) return refuse(`is larger than the limit of ${formatBytes(maxBytes)}`);
    return ok(new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path)));
  } catch (thrown) {
    const code = errorCode(thrown);
    if (code === "ENOENT" || code === "ENOTDIR") return refuse("does not exist", true);
    if (code === "ERR_ENCODING_INVALID_ENCODED_DATA") return refuse("is not UTF-8 text; save it as UTF-8");
    return refuse(`can't be read (${code ?? messageOf(thrown)})`);
  }
}
