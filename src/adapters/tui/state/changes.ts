import type { DiffHunk } from "../../../ports/files.js";

export interface LineCounts {
  readonly added: number;
  readonly removed: number;
}

export function countLines(hunks: readonly DiffHunk[]): LineCounts {
  const lines = hunks.flatMap((hunk) => hunk.lines);
  const marked = (sign: string) => lines.filter((line) => line.startsWith(sign)).length;
  return { added: marked("+"), removed: marked("-") };
}

/** What an agent's file tools changed. */
export class Changes implements LineCounts {
  readonly paths = new Set<string>();
  added = 0;
  removed = 0;
  /** How the last command ended, if one ran after the last edit. */
  lastCommand: "passed" | "failed" | undefined;

  record(path: string, hunks: readonly DiffHunk[]): void {
    const { added, removed } = countLines(hunks);
    this.paths.add(path);
    this.added += added;
    this.removed += removed;
    this.lastCommand = undefined;
  }
}
