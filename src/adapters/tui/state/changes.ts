import type { DiffHunk } from "../../../ports/files.js";

export interface LineCounts {
  readonly added: number;
  readonly removed: number;
}

export function changedLines(hunks: readonly DiffHunk[]): LineCounts {
  const lines = hunks.flatMap((hunk) => hunk.lines);
  const marked = (sign: string) => lines.filter((line) => line.startsWith(sign)).length;
  return { added: marked("+"), removed: marked("-") };
}

export interface ChangeTotals extends LineCounts {
  readonly files: number;
  readonly lastCommand: "passed" | "failed" | undefined;
}

/** What an agent's file tools changed. */
export class Changes implements LineCounts {
  readonly #paths = new Set<string>();
  added = 0;
  removed = 0;
  /** How the last command ended, if one ran after the last edit. */
  lastCommand: ChangeTotals["lastCommand"];

  totals(): ChangeTotals {
    return { files: this.#paths.size, added: this.added, removed: this.removed, lastCommand: this.lastCommand };
  }

  record(path: string, hunks: readonly DiffHunk[]): void {
    const { added, removed } = changedLines(hunks);
    this.#paths.add(path);
    this.added += added;
    this.removed += removed;
    this.lastCommand = undefined;
  }
}
