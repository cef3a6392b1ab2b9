import {
  constants,
  copyFileSync,
  link,
  linkSync,
  readdirSync,
  rmSync,
  type Stats,
  statfsSync,
  utimesSync,
} from "node:fs";
import { dirname } from "node:path";
import { writeAtomicSync } from "../../base/files/atomic-write.js";
import { ifPresent, tryOr } from "../../base/files/file-failures.js";
import { makePrivateFolderSync } from "../../base/files/private-files.js";
import { statOf, uniqueName } from "../snapshots/disk.js";
import { nativePath } from "../snapshots/file-names.js";
import type { FileStats } from "../snapshots/file-stats.js";
import { keyFor } from "../snapshots/object-ids.js";

// Two kinds of file are never read into the store, and are named by what `stat` says of them: git's objects, as
// `file:<repository>/<size>-<name>`, and files that are too large, as `file:large/<size>-<time>-<inode>`.
const KEPT = "file:";
const LARGE = `${KEPT}large/`;
/** Left free for journals, and for the user. */
const RESERVED_BYTES = 2 ** 25;

export function isKeptBlob(blob: string): boolean {
  return blob.startsWith(KEPT);
}

export function isLargeBlob(blob: string): boolean {
  return blob.startsWith(LARGE);
}

export function largeBlob({ size, mtimeMs, ino }: FileStats): string {
  return `${LARGE}${size}-${Math.round(mtimeMs)}-${ino}`;
}

export function sizeOf(blob: string): number {
  return Number.parseInt(blob.slice(blob.indexOf("/") + 1), 10);
}

/** Of a large file's blob. It tells the file under another name. */
export function inodeOf(blob: string): string {
  return blob.slice(blob.lastIndexOf("-") + 1);
}

/** Gives the blob of an object in this git directory, from its path there. */
export function objectBlobs(gitDir: string): (name: string, stats: FileStats) => string {
  const prefix = `${KEPT}${keyFor(gitDir)}/`;
  return (name, { size }) => `${prefix}${size}-${name.replace(/^objects\//, "").replace("/", "+")}`;
}

/** Whether a file is the one that a blob names. The inode isn't compared, since a copy that is put back has another. */
export function isFileOf(blob: string, stats: FileStats | undefined): boolean {
  const [size, time] = blob.slice(blob.indexOf("/") + 1).split("-");
  if (!stats?.isFile() || stats.size !== Number(size)) return false;
  return !isLargeBlob(blob) || Math.round(stats.mtimeMs) === Number(time);
}

/** Whole files beside the store's objects, as hard links where the file system allows, and else as copies. */
export class KeptFiles {
  readonly #folder: string;
  readonly #made = new Set<string>();

  constructor(gitDir: string) {
    this.#folder = `${gitDir}/kept`;
  }

  /** The bytes that may be written to the store without filling its disk. */
  room(): number {
    const { bavail, blocks, bsize } = statfsSync(dirname(this.#folder));
    return bavail * bsize - Math.min(RESERVED_BYTES, (blocks * bsize) / 3);
  }

  has(blob: string): boolean {
    return isFileOf(blob, statOf(this.#pathOf(blob)));
  }

  /** Whether it is kept only as another name of this file, and so shares any damage that is done to it. */
  isLinkTo(blob: string, { ino, nlink }: Stats): boolean {
    return nlink > 1 && statOf(this.#pathOf(blob))?.ino === ino;
  }

  /** It runs on another thread, since a first snapshot may link many thousands while it reads as many files. */
  link(blob: string, source: string): Promise<boolean> {
    return new Promise((resolve) =>
      link(nativePath(source), this.#place(blob), (error) => resolve(!error || this.has(blob))),
    );
  }

  copy(blob: string, source: string, stats: FileStats): boolean {
    const draft = `${dirname(this.#folder)}/tmp_${uniqueName()}`;
    return tryOr(false, () => {
      if (!this.has(blob)) writeAtomicSync(this.#place(blob), draft, () => copy(nativePath(source), draft, stats));
      return true;
    });
  }

  putAt(blob: string, destination: string | Buffer): void {
    const kept = this.#pathOf(blob);
    try {
      linkSync(kept, destination);
    } catch {
      copy(kept, destination, statOf(kept) as FileStats);
    }
  }

  /** The objects ever kept of a git directory, as their paths in it and their blobs. */
  objectsOf(gitDir: string): [name: string, blob: string][] {
    return this.#blobsIn(keyFor(gitDir)).map((blob) => {
      const name = blob.slice(blob.indexOf("-") + 1);
      return [name.includes("+") ? `objects/${name.replace("+", "/")}` : name, blob];
    });
  }

  /** Drops a large file that is back in the project, so that deleting it there frees its space. */
  releaseIfLinked(blob: string): void {
    if (isLargeBlob(blob) && (statOf(this.#pathOf(blob))?.nlink ?? 0) > 1) rmSync(this.#pathOf(blob));
  }

  /** The size of the files that exist nowhere else. Objects are many, and so are counted only on request. */
  bytes(withObjects: boolean): number {
    const all = (withObjects ? this.#blobs() : this.#blobsIn("large")).map((blob) => statOf(this.#pathOf(blob)));
    return all.reduce((bytes, stats) => bytes + (stats?.nlink === 1 ? stats.size : 0), 0);
  }

  /** Drops the files that aren't needed, and were kept before `since`. */
  prune(isNeeded: (blob: string) => boolean, since: number): void {
    for (const path of this.#blobs().flatMap((blob) => (isNeeded(blob) ? [] : this.#pathOf(blob)))) {
      if ((statOf(path)?.ctimeMs ?? since) < since) rmSync(path, { force: true });
    }
  }

  #blobs(): string[] {
    return (ifPresent(() => readdirSync(this.#folder)) ?? []).flatMap((folder) => this.#blobsIn(folder));
  }

  #blobsIn(folder: string): string[] {
    return (ifPresent(() => readdirSync(`${this.#folder}/${folder}`)) ?? []).map((name) => `${KEPT}${folder}/${name}`);
  }

  #place(blob: string): string {
    const folder = blob.slice(KEPT.length, blob.indexOf("/"));
    if (!this.#made.has(folder)) makePrivateFolderSync(`${this.#folder}/${folder}`);
    this.#made.add(folder);
    return this.#pathOf(blob);
  }

  #pathOf(blob: string): string {
    return `${this.#folder}/${blob.slice(KEPT.length)}`;
  }
}

function copy(source: string | Buffer, destination: string | Buffer, { mtimeMs }: FileStats): void {
  copyFileSync(source, destination, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
  const time = Math.round(mtimeMs) / 1000;
  utimesSync(destination, time, time);
}
