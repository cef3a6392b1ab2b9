import { count } from "../../domain/text/amounts.js";
import { oneLine } from "../../domain/text/clip.js";
import { revealed } from "../../domain/text/printable.js";
import type { UndoPreview } from "../../ports/undo.js";

const MAX_LISTED = 50;

/** What an undo or a redo would do. */
export function describeUndoPreview({ prompts, changes, skipped, uncovered }: UndoPreview): string {
  return [
    ...prompts.map((prompt) => `Turn: ${oneLine(prompt, 100)}`),
    ...listed(changes.map(({ action, path }) => `  ${action.padEnd(8)} ${revealed(path)}`)),
    ...(changes.length === 0 ? ["  no file would change"] : []),
    ...skippedLines(skipped),
    ...uncovered.map((gap) => `Not covered: ${gap}`),
  ].join("\n");
}

/** What an undo or a redo did. A skipped file is named only if the preview didn't name it. */
export function describeUndoResult(verb: string, done: UndoPreview, preview: UndoPreview): string {
  const newlySkipped = done.skipped.filter((path) => !preview.skipped.includes(path));
  return [`${verb}: ${count(done.changes.length, "file")} changed.`, ...skippedLines(newlySkipped)].join("\n");
}

function skippedLines(paths: readonly string[]): string[] {
  if (paths.length === 0) return [];
  return ["Left alone, because you changed them:", ...listed(paths.map((path) => `  ${revealed(path)}`))];
}

function listed(rows: readonly string[]): readonly string[] {
  return rows.length > MAX_LISTED ? [...rows.slice(0, MAX_LISTED), `  and ${rows.length - MAX_LISTED} more`] : rows;
}
