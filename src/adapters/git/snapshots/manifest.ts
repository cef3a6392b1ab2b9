import { linkSync, type Stats } from "node:fs";
import type { FileObservation, TreeSnapshot } from "../../../domain/undo/attribution.js";
import { tryOr } from "../../base/files/file-failures.js";
import { clockTickMs, observationOf, statOf, textOrEmpty, writeStoreFile } from "./disk.js";
import { isSafePath, isUnder } from "./file-names.js";

export interface ManifestEntry extends FileObservation {
  readonly size: number;
  readonly modifiedAt: number;
}

/** The stored form, by column, since JSON is slowest on numbers. */
interface StoredManifest {
  readonly readAt: number;
  readonly paths: readonly string[];
  readonly blobs: readonly string[];
  readonly listings: readonly (readonly [folder: string, names: string])[];
  /** Base64 of each entry's numbers, as 64-bit floats. */
  readonly numbers: string;
}

const NUMBERS_PER_ENTRY = 6;

export function entryOf(stats: Stats, blob: string): ManifestEntry {
  const { mode, changedAt, bornAt, inode } = observationOf(stats, blob);
  return { mode, blob, changedAt, bornAt, inode, size: stats.size, modifiedAt: stats.mtimeMs };
}

export function isUntouched(entry: ManifestEntry, stats: Stats): boolean {
  return (
    entry.changedAt === stats.ctimeMs &&
    entry.modifiedAt === stats.mtimeMs &&
    entry.size === stats.size &&
    entry.inode === stats.ino &&
    entry.mode === stats.mode
  );
}

/** Every file and folder under a root, with the full modes that a git tree lacks. It also caches blob ids. */
export class Manifest {
  /** When the files were scanned, or a little before. */
  readonly readAt: number;
  readonly entries: ReadonlyMap<string, ManifestEntry>;
  /** The names in each folder, ignored ones too, joined by slashes. They hold while its entry is current. */
  readonly listings: ReadonlyMap<string, string>;
  #savedAs: { readonly path: string; readonly stamp: string } | undefined;

  constructor(
    readAt = 0,
    entries: ReadonlyMap<string, ManifestEntry> = new Map(),
    listings = new Map<string, string>(),
  ) {
    this.readAt = readAt;
    this.entries = entries;
    this.listings = listings;
  }

  /** Undefined if it is missing or damaged. */
  static load(path: string): Manifest | undefined {
    return tryOr(undefined, () => {
      const stamp = stampOf(path);
      const { readAt, paths, blobs, listings, numbers } = JSON.parse(textOrEmpty(path)) as StoredManifest;
      const floats = new Float64Array(paths.length * NUMBERS_PER_ENTRY);
      Buffer.from(floats.buffer).write(numbers, "base64");
      let cursor = 0;
      const next = () => floats[cursor++] ?? 0;
      const entries = new Map<string, ManifestEntry>();
      paths.forEach((name, index) => {
        entries.set(name, {
          mode: next(),
          blob: blobs[index] ?? "",
          changedAt: next(),
          bornAt: next(),
          inode: next(),
          size: next(),
          modifiedAt: next(),
        });
      });
      const manifest = new Manifest(readAt, entries, new Map(listings));
      manifest.#savedAs = { path, stamp };
      return manifest;
    });
  }

  /** Whether that file still holds this manifest. */
  isAt(path: string): boolean {
    return this.#savedAs?.stamp === stampOf(path);
  }

  save(path: string): void {
    if (this.#linkTo(path)) return;
    const floats = new Float64Array(this.entries.size * NUMBERS_PER_ENTRY);
    const blobs: string[] = [];
    for (const { mode, blob, changedAt, bornAt, inode, size, modifiedAt } of this.entries.values()) {
      floats.set([mode, changedAt, bornAt, inode, size, modifiedAt], blobs.length * NUMBERS_PER_ENTRY);
      blobs.push(blob);
    }
    const numbers = Buffer.from(floats.buffer).toString("base64");
    const paths = [...this.entries.keys()];
    const stored: StoredManifest = { readAt: this.readAt, paths, blobs, listings: [...this.listings], numbers };
    writeStoreFile(path, JSON.stringify(stored));
    this.#savedAs = { path, stamp: stampOf(path) };
  }

  /** Saves by hard link, which is safe because a manifest's file is replaced and never edited. */
  #linkTo(path: string): boolean {
    return tryOr(false, () => {
      if (this.#savedAs) linkSync(this.#savedAs.path, path);
      return this.isAt(path);
    });
  }

  /** The entry, if the file can't have changed since. An entry read within a clock tick of a change isn't trusted. */
  current(path: string, stats: Stats): ManifestEntry | undefined {
    const entry = this.entries.get(path);
    if (!entry || !isUntouched(entry, stats)) return undefined;
    return entry.changedAt + clockTickMs(entry.changedAt) < this.readAt ? entry : undefined;
  }

  /** `leftOut` are the paths that the scan passed over. */
  asSnapshot(takenAt: number, leftOut: readonly string[]): TreeSnapshot {
    const { entries } = this;
    const unseen = new Set(leftOut);
    return { takenAt, entries, covers: (path) => entries.has(path) || (isSafePath(path) && !isUnder(path, unseen)) };
  }
}

function stampOf(file: string): string {
  const stats = statOf(file);
  return `${stats?.ino} ${stats?.size} ${stats?.mtimeMs}`;
}
