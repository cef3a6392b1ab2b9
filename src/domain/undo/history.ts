import type { Change } from "./change.js";

export type Direction = "undo" | "redo";

/** What is stored of a finished turn. Paths are relative to the project, or absolute outside it. */
export interface TurnSummary {
  /** Several turns share one when a team was resumed. */
  readonly runId: string;
  readonly prompt: string;
  readonly changes: readonly Change[];
  /** Files that only the user changed, which undo skips. */
  readonly spared: readonly string[];
  readonly uncovered: readonly string[];
}

export interface PastTurn extends TurnSummary {
  readonly startedAt: number;
  /** The same for all the turns that one undo reverted. */
  readonly undoneAt?: number | undefined;
}

const RETENTION = { turns: 100, ms: 30 * 86_400_000 };

/** Whether a turn may be pruned. The newest is always kept. */
export function isExpired(newerTurns: number, ageMs: number): boolean {
  return newerTurns > 0 && (newerTurns >= RETENTION.turns || ageMs > RETENTION.ms);
}

// Each of these takes turns oldest first, and returns them so.

export function turnsToRewind<T extends PastTurn>(turns: readonly T[], runIds: readonly string[]): T[] {
  return turns.filter(({ runId, undoneAt }) => undoneAt === undefined && runIds.includes(runId));
}

export function turnsToUndo<T extends PastTurn>(turns: readonly T[]): T[] {
  const last = turns.findLast(({ undoneAt }) => undoneAt === undefined);
  return last ? turnsToRewind(turns, [last.runId]) : [];
}

/** What the last undo reverted, unless a turn has changed files since. */
export function turnsToRedo<T extends PastTurn>(turns: readonly T[]): T[] {
  const lastUndo = Math.max(...turns.map(({ undoneAt }) => undoneAt ?? 0));
  if (turns.some(({ startedAt }) => startedAt > lastUndo)) return [];
  return turns.filter(({ undoneAt }) => undoneAt === lastUndo);
}
