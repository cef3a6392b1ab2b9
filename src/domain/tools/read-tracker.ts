export interface LinesRead {
  readonly first: number;
  readonly last: number;
  readonly total: number;
}

const ALL: readonly LinesRead[] = [{ first: 1, last: Infinity, total: Infinity }];

interface Reading {
  readonly digest: string;
  /** The parts of the file that were seen, in order of their first lines. */
  readonly parts: readonly LinesRead[];
  /** The length of the history when the first of them was. */
  readonly since: number;
}

/** Which files one agent knows in full, by real path, so that it never replaces what it hasn't seen. */
export class ReadTracker {
  readonly #files = new Map<string, Reading>();

  constructor(private readonly historyLength: () => number = () => 0) {}

  /** Parts may come in any order, as reads run together. */
  noteRead(path: string, digest: string, lines: LinesRead): void {
    const isWhole = lines.first <= 1 && lines.last >= lines.total;
    const last = this.#files.get(path);
    const earlier = last?.digest === digest && !isWhole ? last : undefined;
    if (earlier?.parts === ALL) return;
    const parts = [...(earlier?.parts ?? []), lines].sort((a, b) => a.first - b.first);
    const through = parts.reduce((seen, { first, last }) => (first <= seen + 1 ? Math.max(seen, last) : seen), 0);
    const since = earlier?.since ?? this.historyLength();
    this.#files.set(path, { digest, parts: through >= lines.total ? ALL : parts, since });
  }

  /** After a change of the model's own, which it knows only as long as it knows what it changed. */
  noteKnown(path: string, digest: string): void {
    this.#files.set(path, { digest, parts: ALL, since: this.#files.get(path)?.since ?? this.historyLength() });
  }

  /** Takes over what `known` gave an earlier process. When those files were read is lost, so any pruning forgets them. */
  restore(known: Readonly<Record<string, string>>): void {
    for (const [path, digest] of Object.entries(known)) {
      this.#files.set(path, { digest, parts: ALL, since: this.#files.get(path)?.since ?? 0 });
    }
  }

  /** Forgets what was read in the first `count` messages. */
  forgetUpTo(count: number): void {
    for (const [path, { since }] of this.#files) if (since <= count) this.#files.delete(path);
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
