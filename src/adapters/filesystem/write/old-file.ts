import { fstatSync, lstatSync, readSync, type Stats } from "node:fs";

const COMPARED_BYTES = 256 * 1024;

/** The file that a write replaces, held open. Its methods are synchronous, so that a write can follow them at once. */
export class OldFile {
  readonly stats: Stats;

  /** `base` is the content that the write was worked out from. */
  constructor(
    readonly path: string,
    readonly fd: number,
    readonly base: Uint8Array,
  ) {
    this.stats = fstatSync(fd);
  }

  get hasGrown(): boolean {
    return fstatSync(this.fd).size > this.base.length;
  }

  /** True if it is still at its path, and was at most appended to. */
  isIntact(): boolean {
    const before = fstatSync(this.fd);
    if (this.base.length === 0 && before.size > 0) return false;
    if (!this.#startsWithBase()) return false;
    const now = lstatSync(this.path, { throwIfNoEntry: false });
    const isSameFile = now?.ino === this.stats.ino && now.dev === this.stats.dev && now.mode === this.stats.mode;
    return isSameFile && (now.size > before.size || (now.size === before.size && now.mtimeMs === before.mtimeMs));
  }

  read(from: number, to = fstatSync(this.fd).size): Buffer {
    return this.#fill(Buffer.allocUnsafe(Math.max(to - from, 0)), from);
  }

  /** Compares a part at a time, so that a large file isn't held twice. */
  #startsWithBase(): boolean {
    const buffer = Buffer.allocUnsafe(Math.min(this.base.length, COMPARED_BYTES));
    for (let from = 0; from < this.base.length; from += buffer.length) {
      const wanted = this.base.subarray(from, from + buffer.length);
      if (!this.#fill(buffer.subarray(0, wanted.length), from).equals(wanted)) return false;
    }
    return true;
  }

  #fill(bytes: Buffer, from: number): Buffer {
    let filled = 0;
    while (filled < bytes.length) {
      const count = readSync(this.fd, bytes, filled, bytes.length - filled, from + filled);
      if (count === 0) break;
      filled += count;
    }
    return bytes.subarray(0, filled);
  }
}
