import { createHash } from "node:crypto";
import { basename, join } from "node:path";
import { tryOr } from "../../base/files/file-failures.js";
import { makePrivateFolderSync, writeInPlace } from "../../base/files/private-files.js";
import { type DiskEntry, moveEntry, statsOf } from "./disk-entry.js";

/** Keeps what the guard takes away, since the user may have made the change by hand while a command ran. */
export class RejectedVersions {
  readonly #folder: string;

  /** No command may be able to write `folder`. */
  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Copies a file's bytes, and returns the copy's path. Undefined for anything but a file, and on a full disk. */
  copy(path: string, entry: DiskEntry): string | undefined {
    if (entry.kind !== "file") return undefined;
    return tryOr(undefined, () => {
      const copy = this.#pathFor(path, entry);
      makePrivateFolderSync(this.#folder);
      writeInPlace(copy, entry.bytes);
      return copy;
    });
  }

  /** Moves what can't be copied into `folder`, under a name that means nothing to git. Returns its new path. */
  setAside(path: string, folder: string): string {
    const aside = join(folder, `${basename(path)}.rejected-${Math.random().toString(36).slice(2, 10)}`);
    moveEntry(path, aside);
    return aside;
  }

  /** Whether any agent's guard has rejected this version since the given time. */
  hasSince(path: string, entry: DiskEntry, time: number): boolean {
    return entry.kind === "file" && (statsOf(this.#pathFor(path, entry))?.mtimeMs ?? 0) >= time;
  }

  #pathFor(path: string, { bytes, mode }: DiskEntry & { kind: "file" }): string {
    const hash = createHash("sha256").update(`${path}\0${mode}\0`).update(bytes).digest("hex");
    return join(this.#folder, `${basename(path)}-${hash.slice(0, 16)}`);
  }
}
