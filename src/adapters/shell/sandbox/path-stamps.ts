import { statSync } from "node:fs";
import { tryOr } from "../../base/files/file-failures.js";

/** Which file each of some paths leads to, so that one that appears, goes or is replaced can be noticed cheaply. */
export class PathStamps {
  readonly #stamps = new Map<string, string | undefined>();

  constructor(paths: readonly string[], viewRoot = "") {
    for (const path of paths) this.#stamps.set(viewRoot + path, stampOf(viewRoot + path));
  }

  areUnchanged(): boolean {
    for (const [path, stamp] of this.#stamps) if (stampOf(path) !== stamp) return false;
    return true;
  }
}

/** A mount keeps its file's inode in use, so a replacement never has the same number. */
function stampOf(path: string): string | undefined {
  const stats = tryOr(undefined, () => statSync(path, { throwIfNoEntry: false }));
  return stats && `${stats.dev} ${stats.ino}`;
}
