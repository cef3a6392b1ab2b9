import { existsSync, statSync } from "node:fs";
import { tryOr } from "../../base/files/file-failures.js";

/** Which file each of some paths leads to, so that one that appears, goes or is replaced can be noticed cheaply. */
export class PathStamps {
  readonly #present: { readonly path: string; readonly stamp: string }[] = [];
  /** Most paths are missing, and it is cheaper to ask only whether one exists. */
  readonly #missing: string[] = [];

  constructor(paths: readonly string[], viewRoot = "") {
    for (const path of new Set(paths.map((path) => viewRoot + path))) {
      const stamp = stampOf(path);
      if (stamp === undefined) this.#missing.push(path);
      else this.#present.push({ path, stamp });
    }
  }

  areUnchanged(): boolean {
    return !this.#missing.some(existsSync) && this.#present.every(({ path, stamp }) => stampOf(path) === stamp);
  }
}

/** A mount keeps its file's inode in use, so a replacement never has the same number. */
function stampOf(path: string): string | undefined {
  const stats = tryOr(undefined, () => statSync(path, { throwIfNoEntry: false }));
  return stats && `${stats.dev} ${stats.ino}`;
}
