import { type Change, combine, type FileState, isFolder, sameState } from "./change.js";

/** A file's state with its inode and times, which are on the file system's clock. */
export interface FileObservation extends FileState {
  readonly changedAt: number;
  /** Zero where the file system doesn't keep it. */
  readonly bornAt: number;
  readonly inode: number;
}

export interface TreeSnapshot {
  readonly takenAt: number;
  readonly entries: ReadonlyMap<string, FileObservation>;
  /** False for ignored paths and the like, whose absence from `entries` says nothing. */
  covers(path: string): boolean;
}

/** The time during which a tool ran. */
export interface ToolWindow {
  readonly from: number;
  readonly to: number;
  /** The paths that it could change. If absent, any path. */
  readonly paths?: readonly string[] | undefined;
  /** The last snapshot's paths that were missing when it closed, if anyone looked. */
  readonly missing?: readonly string[] | undefined;
}

export interface AttributedChanges {
  readonly changes: Change[];
  /** Files that only the user changed. */
  readonly skipped: string[];
  /** Older files that were moved in from outside every snapshot, so deleting them would lose the only copy. */
  readonly movedIn: string[];
}

/** File systems that keep whole seconds round down by up to this much. */
const COARSEST_TICK_MS = 2000;

/** Separates a turn's changes from the user's, given all the observations made during it, in order. */
export class Attribution {
  readonly #ours: Change[] = [];
  readonly #theirs = new Set<string>();
  readonly #movedIn = new Set<string>();
  readonly #seen = new Map<string, FileObservation | null>();
  #windows: ToolWindow[] = [];
  #snapshot: TreeSnapshot | undefined;
  #pathsByInode: Map<number, string> | undefined;

  window(window: ToolWindow): void {
    this.#windows.push(window);
  }

  snapshot(next: TreeSnapshot): void {
    const last = this.#snapshot;
    if (last) {
      const compare = (path: string) => this.observe(path, next.entries.get(path) ?? null);
      const seen = [...this.#seen.keys()];
      for (const [path, entry] of next.entries) if (entry !== last.entries.get(path)) compare(path);
      for (const path of last.entries.keys()) if (!next.entries.has(path) && next.covers(path)) compare(path);
      for (const path of seen) if (next.covers(path)) compare(path);
    }
    for (const path of this.#seen.keys()) if (next.covers(path)) this.#seen.delete(path);
    this.#windows = this.#windows.filter(({ to }) => to >= next.takenAt);
    this.#snapshot = next;
    this.#pathsByInode = undefined;
  }

  /** `byTool` says that a tool has just written this very path. */
  observe(path: string, now: FileObservation | null, byTool = false): void {
    const known = this.#lastKnown(path);
    if (known !== undefined && sameState(known, now)) return;
    this.#seen.set(path, now);
    if (known === undefined) return;
    const change = { path, before: stateOf(known), after: stateOf(now) };
    const claim = () => this.#ours.push(this.#theirs.delete(path) ? { ...change, interrupted: true } : change);
    if (byTool) claim();
    else if (!this.#happenedInWindow(path, now)) {
      if (!isFolder(known ?? now)) this.#theirs.add(path);
    } else if (known === null && now && this.#predatesSnapshot(now) && this.#formerPath(now) === undefined) {
      if (!isFolder(now)) this.#movedIn.add(path);
    } else claim();
  }

  result(): AttributedChanges {
    const changes = combine(this.#ours);
    const changed = new Set(changes.map(({ path }) => path));
    return { changes, skipped: [...this.#theirs].filter((path) => !changed.has(path)), movedIn: [...this.#movedIn] };
  }

  #lastKnown(path: string): FileObservation | null | undefined {
    if (this.#seen.has(path)) return this.#seen.get(path);
    return this.#snapshot?.entries.get(path) ?? (this.#snapshot?.covers(path) ? null : undefined);
  }

  #happenedInWindow(path: string, now: FileObservation | null): boolean {
    const windows = this.#windows.filter(({ paths }) => paths?.includes(path) ?? true);
    // A deletion has no timestamp. In doubt it counts as ours, since restoring a file loses nothing.
    if (!now) {
      const wasListed = this.#snapshot?.entries.has(path);
      return windows.some(({ missing }) => !missing || !wasListed || missing.includes(path));
    }
    const times = isFolder(now) ? [now.changedAt, now.bornAt] : [now.changedAt];
    if (windows.some((window) => times.some((time) => isWithin(time, window)))) return true;
    // Moving a folder doesn't touch the files in it: they belong to whoever removed them from where they were.
    const untouched = isFolder(now) || now.changedAt <= (this.#snapshot?.takenAt ?? 0);
    const former = untouched ? this.#formerPath(now) : undefined;
    return former !== undefined && former !== path && this.#happenedInWindow(former, null);
  }

  #predatesSnapshot({ bornAt }: FileObservation): boolean {
    return bornAt > 0 && bornAt < (this.#snapshot?.takenAt ?? 0);
  }

  #formerPath({ inode, bornAt }: FileObservation): string | undefined {
    const entries = this.#snapshot?.entries ?? new Map<string, FileObservation>();
    this.#pathsByInode ??= new Map(Array.from(entries, ([path, entry]) => [entry.inode, path]));
    const path = this.#pathsByInode.get(inode);
    return path !== undefined && entries.get(path)?.bornAt === bornAt ? path : undefined;
  }
}

function isWithin(time: number, { from, to }: ToolWindow): boolean {
  return time <= to && time + (time % 1000 === 0 ? COARSEST_TICK_MS : 0) >= from;
}

function stateOf(observation: FileObservation | null): FileState | null {
  return observation && { mode: observation.mode, blob: observation.blob };
}
