/** Quick scans may take this long in all, plus this share of the turn's time. */
const SCAN_BUDGET = { ms: 5, share: 0.01, msPerFile: 0.015 };

/**
 * Decides which of a turn's commands need a snapshot first: the first one, and any that follows an edit by the user.
 * It looks for such edits by a quick scan of change times, which costs less than a snapshot.
 */
export class SnapshotSchedule {
  readonly #changedAt: (path: string) => number | undefined;
  readonly #elapsedMs: () => number;
  /** When each path was last changed by a file tool. */
  readonly #written = new Map<string, number | undefined>();
  #started = false;
  /** The last snapshot's entries. */
  #known: ReadonlyMap<string, unknown> | undefined;
  #lastCommandEnd = 0;
  /** What was gone when the last command ended, if there was time to scan. */
  #missing: ReadonlySet<string> | undefined;
  #scannedMs = 0;

  /** `changedAt` gives undefined for a missing path, and `elapsedMs` counts from the start of the turn. */
  constructor(changedAt: (path: string) => number | undefined, elapsedMs: () => number) {
    this.#changedAt = changedAt;
    this.#elapsedMs = elapsedMs;
  }

  /** If the first snapshot couldn't cover the project, no other is tried. */
  isDueBeforeCommand(toolsRunning: boolean): boolean {
    if (!this.#started) return true;
    const paths = toolsRunning ? undefined : this.#pathsToScan();
    return paths !== undefined && [".", ...paths].some((path) => this.#changedByUser(path));
  }

  /** `entries` is undefined if the snapshot couldn't cover the project. */
  snapshotTaken(entries: ReadonlyMap<string, unknown> | undefined): void {
    this.#started = true;
    this.#known = entries ?? this.#known;
  }

  toolWrote(paths: readonly string[]): void {
    for (const path of paths) this.#written.set(path, this.#changedAt(path));
  }

  /** Returns the known paths that are now gone, if there was time to scan. */
  commandEnded(at: number): string[] | undefined {
    const missing = this.#pathsToScan()?.filter((path) => this.#changedAt(path) === undefined);
    this.#lastCommandEnd = at;
    this.#missing = missing && new Set(missing);
    return missing;
  }

  #changedByUser(path: string): boolean {
    const changedAt = this.#changedAt(path);
    if (this.#written.has(path) && this.#written.get(path) === changedAt) return false;
    return changedAt === undefined ? this.#missing?.has(path) === false : changedAt > this.#lastCommandEnd;
  }

  /** The known paths, if the budget allows scanning them all. */
  #pathsToScan(): string[] | undefined {
    const total = this.#scannedMs + (this.#known?.size ?? 0) * SCAN_BUDGET.msPerFile;
    if (!this.#known || total > SCAN_BUDGET.ms + this.#elapsedMs() * SCAN_BUDGET.share) return undefined;
    this.#scannedMs = total;
    return [...this.#known.keys()];
  }
}
