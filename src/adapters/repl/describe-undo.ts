import { count, formatDuration } from "../../domain/text/amounts.js";
import { oneLine } from "../../domain/text/clip.js";
import { revealed } from "../../domain/text/printable.js";
import type { Direction } from "../../domain/undo/history.js";
import type { ListedTurn, UndoPreview } from "../../ports/undo.js";
import { columns } from "./columns.js";

const MAX_LISTED = 50;

const VERBS = { undo: { verb: "Undo", past: "Undone" }, redo: { verb: "Redo", past: "Redone" } };

/** The words for an undo or a redo, with the title of the question that confirms it. */
export function undoWording(direction: Direction) {
  return { ...VERBS[direction], title: `${VERBS[direction].verb} these changes?` };
}

/** What an undo or a redo would do. */
export function describeUndoPreview({ prompts, changes, gitChanges, skipped, uncovered, notes }: UndoPreview): string {
  const row = (action: string, what: string) => `  ${action.padEnd(8)} ${revealed(what)}`;
  return [
    ...prompts.map((prompt) => `Turn: ${oneLine(prompt, 100)}`),
    ...listed(changes.map(({ action, path }) => row(action, path))),
    ...listed(gitChanges.map(({ action, name }) => row(action, name))),
    ...(changes.length + gitChanges.length === 0 ? ["  no file would change"] : []),
    ...skippedLines(skipped),
    ...uncovered.map((gap) => `Not covered: ${revealed(gap)}`),
    ...notes.map(revealed),
  ].join("\n");
}

/** What an undo or a redo did. It repeats nothing that the preview said. */
export function describeUndoResult(verb: string, done: UndoPreview, preview: UndoPreview): string {
  const fresh = (part: "skipped" | "uncovered" | "notes") => done[part].filter((one) => !preview[part].includes(one));
  const git = done.gitChanges.length > 0 ? ", and git's data" : "";
  return [
    `${verb}: ${count(done.changes.length, "file")} changed${git}.`,
    ...skippedLines(fresh("skipped")),
    ...[...fresh("uncovered"), ...fresh("notes")].map(revealed),
  ].join("\n");
}

export function describeTurns(turns: readonly ListedTurn[], now: number): string {
  const rows = turns.map(({ number, startedAt, files, changedGit, isUndone, prompt }) => [
    String(number),
    `${formatDuration(Math.max(0, now - startedAt))} ago`,
    count(files, "file") + (changedGit ? ", git" : "") + (isUndone ? " (undone)" : ""),
    revealed(oneLine(prompt, 100)),
  ]);
  return turns.length > 0 ? columns(rows) : "No turn has changed any files.";
}

function skippedLines(paths: readonly string[]): string[] {
  if (paths.length === 0) return [];
  return ["Left alone, because you changed them:", ...listed(paths.map((path) => `  ${revealed(path)}`))];
}

function listed(rows: readonly string[]): readonly string[] {
  return rows.length > MAX_LISTED ? [...rows.slice(0, MAX_LISTED), `  and ${rows.length - MAX_LISTED} more`] : rows;
}
