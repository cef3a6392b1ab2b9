import type { UndoPreview } from "../../ports/undo.js";
import { displayPath, parentsOf } from "../paths.js";
import { byPath, type Change, isFolder, type PlannedChange, type RewritePlan } from "./change.js";

interface ProjectView {
  readonly root: string;
  namesIn(folder: string): readonly string[];
}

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

/** Tells the user what a plan for undoing or redoing these turns will do, and what it can't. */
export function previewOf(
  { steps, blocked }: RewritePlan,
  turns: readonly TurnSummary[],
  direction: Direction,
  project: ProjectView,
): UndoPreview {
  const shown = (path: string) => displayPath(path, project.root);
  const staying = foldersThatStay(steps, project);
  // A folder that comes or goes with the files in it needs no line of its own.
  const implied = new Set(steps.flatMap(({ path }) => parentsOf(path)));
  const isImplied = ({ path, found, after }: PlannedChange) => implied.has(path) && !(found && after);
  const listed = steps.filter((step) => !staying.has(step.path) && !isImplied(step));
  const interrupted = direction === "undo" ? steps.filter((step) => step.interrupted) : [];
  const skipped = [...blocked.map(({ path }) => shown(path)), ...turns.flatMap((turn) => turn.spared)];
  const changed = new Set(steps.map(({ path }) => shown(path)));
  return {
    prompts: [...new Map(turns.map(({ runId, prompt }) => [runId, prompt])).values()],
    changes: listed.map((step) => ({ path: shown(step.path), action: actionOf(step) })).sort(byPath),
    skipped: [...new Set(skipped)].filter((path) => !changed.has(path)).sort(),
    uncovered: [
      ...new Set(turns.flatMap(({ uncovered }) => uncovered)),
      ...interrupted.map(({ path }) => `${shown(path)} goes back only as far as your own edit to it.`),
      ...[...staying].map((path) => `The folder ${shown(path)} stays, since it holds other files.`),
    ],
  };
}

function foldersThatStay(steps: readonly PlannedChange[], project: ProjectView): Set<string> {
  const removed = new Set(steps.filter(({ after }) => !after).map(({ path }) => path));
  const folders = steps.filter(({ found, after }) => isFolder(found) && !after).map(({ path }) => path);
  const staying = new Set<string>();
  for (const folder of folders.sort().reverse()) {
    const held = project.namesIn(folder).map((name) => `${folder}/${name}`);
    if (held.some((path) => !removed.has(path) || staying.has(path))) staying.add(folder);
  }
  return staying;
}

function actionOf({ found, after }: PlannedChange): "restore" | "delete" | "recreate" {
  if (!after) return "delete";
  return found ? "restore" : "recreate";
}
