import type { UndoAction } from "../../ports/undo.js";

/** What a path holds: a file, a link or a folder. */
export interface FileState {
  /** As `lstat` gives it: the type and every permission bit. */
  readonly mode: number;
  /** Names the bytes, or a link's target. Empty for a folder. */
  readonly blob: string;
  /** Stands for `blob` in comparisons, for a file whose bytes change while its meaning doesn't, as git's index does. */
  readonly digest?: string | undefined;
}

/** Stands for a content that was never read, and so has no copy. */
export const UNKNOWN: FileState = { mode: 0, blob: "unknown" };

/** A change to one path. Null means that nothing was there. */
export interface Change {
  readonly path: string;
  readonly before: FileState | null;
  readonly after: FileState | null;
  /** True if the user edited the file before our last change. `before` is then their version, so it is never lost. */
  readonly interrupted?: boolean;
}

/** A change to make at an absolute path, with what is there now. */
export interface PlannedChange extends Change {
  readonly found: FileState | null;
}

export interface RewritePlan {
  readonly steps: readonly PlannedChange[];
  /** Changes whose path holds neither version, or can't be reached without removing or following something else. */
  readonly blocked: readonly Change[];
}

export function sameState(one: FileState | null, other: FileState | null): boolean {
  return (one?.digest ?? one?.blob) === (other?.digest ?? other?.blob) && one?.mode === other?.mode;
}

export function isFolder(state: FileState | null | undefined): boolean {
  return state?.blob === "";
}

const INLINE = "text:";

/**
 * The state of a short text, such as a branch's commit, which is its own name and is stored nowhere else. Of the mode
 * of a file that holds it, all that counts is whether its owner can read it.
 */
export function inlineState(text: string, mode = 0o400): FileState {
  return { mode: mode & 0o400 ? 0o100644 : 0o100000, blob: INLINE + text };
}

export function inlineText(state: Pick<FileState, "blob"> | null | undefined): string | undefined {
  return state?.blob.startsWith(INLINE) ? state.blob.slice(INLINE.length) : undefined;
}

/** Successive changes, oldest first, as at most one for each path. */
export function combine(changes: Iterable<Change>): Change[] {
  const combined = new Map<string, Change>();
  for (const change of changes) {
    const earlier = combined.get(change.path);
    if (!earlier) combined.set(change.path, change);
    else if (change.interrupted || !sameState(earlier.after, change.before)) {
      combined.set(change.path, { ...change, interrupted: true });
    } else combined.set(change.path, { ...earlier, after: change.after });
  }
  return [...combined.values()].filter(({ before, after }) => !sameState(before, after));
}

export function reversed(change: Change): Change {
  return { ...change, before: change.after, after: change.before };
}

/** The blobs on both sides of these changes. */
export function blobsOf(changes: readonly Change[]): string[] {
  return changes.flatMap(({ before, after }) => [before?.blob ?? "", after?.blob ?? ""]);
}

export function actionOf({ found, after }: PlannedChange): UndoAction {
  if (!after) return "delete";
  return found ? "restore" : "recreate";
}

export function byPath(one: { readonly path: string }, other: { readonly path: string }): number {
  return one.path < other.path ? -1 : 1;
}
