import { renameSync } from "node:fs";
import { dirname } from "node:path";
import { tryOr } from "../../base/files/file-failures.js";
import { makePrivateFolderSync } from "../../base/files/private-files.js";
import { childPaths, statOf, textOrEmpty, writeStoreFile } from "../snapshots/disk.js";
import { keyFor } from "../snapshots/object-ids.js";

/** For all projects together. */
const LIMITS = { bytes: 2 ** 32, ms: 14 * 86_400_000 };

/** Keeps a project's frozen copy from one team to the next, which then copies only what has changed. */
export class SpareCopies {
  readonly #own: string;

  constructor(
    private readonly folder: string,
    project: string,
  ) {
    this.#own = `${folder}/${keyFor(project)}`;
  }

  /** Moves the project's spare, if there is one, to `to`. Of two teams that try at once, one gets it. */
  take(to: string): void {
    makePrivateFolderSync(dirname(to));
    tryOr(undefined, () => renameSync(this.#own, to));
  }

  /** Keeps a frozen copy, unless the project has a spare already. Returns the spares that must now go. */
  keep(frozen: string, bytes: number): string[] {
    makePrivateFolderSync(this.folder);
    writeStoreFile(`${frozen}/bytes`, String(bytes));
    if (bytes <= LIMITS.bytes) tryOr(undefined, () => renameSync(frozen, this.#own));
    const spares = childPaths(this.folder).map((path) => {
      return { path, bytes: Number(textOrEmpty(`${path}/bytes`)), keptAt: statOf(`${path}/bytes`)?.mtimeMs ?? 0 };
    });
    let room = LIMITS.bytes;
    return spares
      .sort((one, other) => other.keptAt - one.keptAt)
      .flatMap((spare) => {
        room -= spare.bytes;
        return room < 0 || Date.now() - spare.keptAt > LIMITS.ms ? spare.path : [];
      });
  }
}
