/** What a path holds: a file, a link or a folder. */
export interface FileState {
  /** As `lstat` gives it: the type and every permission bit. */
  readonly mode: number;
  /** Names the bytes, or a link's target. Empty for a folder. */
  readonly blob: string;
}

/** Null records that nothing was there, which is different from not knowing. */
export interface Change {
  readonly path: string;
  readonly before: FileState | null;
  readonly after: FileState | null;
  /** The user edited the file during the turn, before our last change. `before` is their version, so that it is never lost. */
  readonly interrupted?: boolean;
}

export function sameState(one: FileState | null, other: FileState | null): boolean {
  return one?.blob === other?.blob && one?.mode === other?.mode;
}

export function isFolder(state: FileState | null | undefined): boolean {
  return state?.blob === "";
}

/** Successive changes, oldest first, as at most one for each path. */
export function combine(changes: Iterable<Change>): Change[] {
  const byPath = new Map<string, Change>();
  for (const change of changes) {
    const earlier = byPath.get(change.path);
    if (!earlier) byPath.set(change.path, change);
    else if (change.interrupted || !sameState(earlier.after, change.before)) {
      byPath.set(change.path, { ...change, interrupted: true });
    } else byPath.set(change.path, { ...earlier, after: change.after });
  }
  return [...byPath.values()].filter(({ before, after }) => !sameState(before, after));
}

export function reversed(change: Change): Change {
  return { ...change, before: change.after, after: change.before };
}
