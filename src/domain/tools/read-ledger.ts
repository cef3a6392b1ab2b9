export interface LinesRead {
  readonly first: number;
  readonly last: number;
  readonly total: number;
}

/** Which files one agent knows in full, by real path, so that it never replaces what it hasn't seen. */
export class ReadLedger {
  /** `through` is the last of the lines seen without a gap from the start, or Infinity once those are all. */
  readonly #files = new Map<string, { readonly digest: string; readonly through: number }>();

  noteRead(path: string, digest: string, { first, last, total }: LinesRead): void {
    const earlier = this.#files.get(path);
    const before = earlier?.digest === digest ? earlier.through : 0;
    const through = first <= before + 1 ? Math.max(before, last) : before;
    this.#files.set(path, { digest, through: through >= total ? Infinity : through });
  }

  noteKnown(path: string, digest: string): void {
    this.#files.set(path, { digest, through: Infinity });
  }

  knows(path: string, digest: string): boolean {
    const file = this.#files.get(path);
    return file?.digest === digest && file.through === Infinity;
  }

  clear(): void {
    this.#files.clear();
  }
}
