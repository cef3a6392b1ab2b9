import { linkSync, type Stats } from "node:fs";
import type { Sighting, Snapshot } from "../../domain/undo/attribution.js";
import { publish, sightingOf, statOf, textOf } from "./disk.js";
import { isSafePath, isUnder } from "./file-names.js";

export interface Entry extends Sighting {
  readonly size: number;
  readonly modifiedAt: number;
}

type Row = [
  path: string,
  mode: number,
  blob: string,
  changedAt: number,
  bornAt: number,
  inode: number,
  size: number,
  modifiedAt: number,
];

export function entryOf(stats: Stats, blob: string): Entry {
  const { mode, changedAt, bornAt, inode } = sightingOf(stats, blob);
  return { mode, blob, changedAt, bornAt, inode, size: stats.size, modifiedAt: stats.mtimeMs };
}

export function isUntouched(entry: Entry, stats: Stats): boolean {
  return (
    entry.changedAt === stats.ctimeMs &&
    entry.modifiedAt === stats.mtimeMs &&
    entry.size === stats.size &&
    entry.inode === stats.ino &&
    entry.mode === stats.mode
  );
}

/** Every file and folder under a root, with full modes, which a git tree lacks. It also spares rereading files. */
export class Manifest {
  /** When the files were looked at, or a little before. */
  readonly readAt: number;
  /** By relative path. */
  readonly entries: ReadonlyMap<string, Entry>;
  #savedAs: { readonly path: string; readonly stamp: string } | undefined;

  constructor(readAt = 0, entries: ReadonlyMap<string, Entry> = new Map()) {
    this.readAt = readAt;
    this.entries = entries;
  }

  /** Undefined if it is missing or damaged. */
  static load(path: string): Manifest | undefined {
    try {
      const stamp = stampOf(path);
      const { readAt, rows } = JSON.parse(textOf(path)) as { readAt: number; rows: Row[] };
      const entries = new Map<string, Entry>();
      for (const [name, mode, blob, changedAt, bornAt, inode, size, modifiedAt] of rows) {
        entries.set(name, { mode, blob, changedAt, bornAt, inode, size, modifiedAt });
      }
      const manifest = new Manifest(readAt, entries);
      manifest.#savedAs = { path, stamp };
      return manifest;
    } catch {
      return undefined;
    }
  }

  /** Whether that file still holds this manifest. */
  isAt(path: string): boolean {
    return this.#savedAs?.stamp === stampOf(path);
  }

  save(path: string): void {
    if (this.#linkTo(path)) return;
    const rows: Row[] = [];
    for (const [name, { mode, blob, changedAt, bornAt, inode, size, modifiedAt }] of this.entries) {
      rows.push([name, mode, blob, changedAt, bornAt, inode, size, modifiedAt]);
    }
    publish(path, JSON.stringify({ readAt: this.readAt, rows }));
    this.#savedAs = { path, stamp: stampOf(path) };
  }

  /** A manifest's file is replaced, never changed, so a second name for it is as good as a copy. */
  #linkTo(path: string): boolean {
    try {
      if (this.#savedAs) linkSync(this.#savedAs.path, path);
      return this.isAt(path);
    } catch {
      return false;
    }
  }

  /** The entry, if the file can't have changed since. One read within a clock tick of its last change still could. */
  current(path: string, stats: Stats): Entry | undefined {
    const entry = this.entries.get(path);
    if (!entry || !isUntouched(entry, stats)) return undefined;
    const tick = entry.changedAt % 1000 === 0 ? 2000 : 20;
    return entry.changedAt + tick < this.readAt ? entry : undefined;
  }

  /** `leftOut` are the paths that the scan passed over. */
  asSnapshot(takenAt: number, leftOut: readonly string[]): Snapshot {
    const { entries } = this;
    const unseen = new Set(leftOut);
    return { takenAt, entries, covers: (path) => entries.has(path) || (isSafePath(path) && !isUnder(path, unseen)) };
  }
}

function stampOf(file: string): string {
  const stats = statOf(file);
  return `${stats?.ino} ${stats?.size} ${stats?.mtimeMs}`;
}
