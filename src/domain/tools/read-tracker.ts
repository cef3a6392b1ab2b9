export interface LinesRead {
  readonly first: number;
  readonly last: number;
  readonly total: number;
}

const ALL: readonly LinesRead[] = [{ first: 1, last: Infinity, total: Infinity }];

/** Which files one agent knows in full, by real path, so that it never replaces what it hasn't seen. */
export class ReadTracker {
  /** The parts of each file that were seen, in order of their first lines. */
  readonly #files = new Map<string, { readonly digest: string; readonly parts: readonly LinesRead[] }>();

  /** Parts may come in any order, as reads run together. */
  noteRead(path: string, digest: string, lines: LinesRead): void {
    if (this.knows(path, digest)) return;
    const earlier = this.#files.get(path);
    const parts = [...(earlier?.digest === digest ? earlier.parts : []), lines].sort((a, b) => a.first - b.first);
    const through = parts.reduce((seen, { first, last }) => (first <= seen + 1 ? Math.max(seen, last) : seen), 0);
    this.#files.set(path, { digest, parts: through >= lines.total ? ALL : parts });
  }

  noteKnown(path: string, digest: string): void {
    this.#files.set(path, { digest, parts: ALL });
  }

  knows(path: string, digest: string): boolean {
    const file = this.#files.get(path);
    return file?.digest === digest && file.parts === ALL;
  }

  /** The digest of each file that is known in full, by path. */
  known(): Record<string, string> {
    const whole = [...this.#files].filter(([, { parts }]) => parts === ALL);
    return Object.fromEntries(whole.map(([path, { digest }]) => [path, digest]));
  }

  clear(): void {
    this.#files.clear();
  }
}
