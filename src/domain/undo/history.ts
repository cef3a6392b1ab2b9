export interface PastTurn {
  /** Several records share one when a team was resumed. */
  readonly runId: string;
  readonly startedAt: number;
  /** The same for all the turns that one undo reverted. */
  readonly undoneAt?: number | undefined;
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
