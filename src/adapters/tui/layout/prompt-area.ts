import { formatDuration } from "../../../domain/text/amounts.js";
import type { Size } from "../geometry.js";
import { isActive } from "../state/board-task.js";
import { ApprovalDialog } from "../state/dialog.js";
import type { ViewState } from "../state/view-state.js";
import { type Row, rule } from "../text/row.js";
import { muted, span, strong } from "../text/span.js";
import { label } from "../text/untrusted-text.js";
import { dialogHints } from "./dialog-rows.js";
import { type Field, fieldRows } from "./input-rows.js";
import { elapsed, keyHints, spinner } from "./marks.js";

const DIALOG_PLACEHOLDERS = { pick: "Type to search", secret: "Paste it here; it isn't shown", text: "", confirm: "" };

export function inputField(state: ViewState, { width, height }: Size): Field {
  const { dialog, composer } = state;
  return fieldRows(dialog?.hasField ? dialog.field : composer.draft, {
    width,
    height: Math.max(1, Math.floor(height / 3)),
    placeholder: placeholder(state),
    secret: dialog?.question.style === "secret",
  });
}

function placeholder({ dialog, busySince, board }: ViewState): string {
  if (dialog instanceof ApprovalDialog) return "Or type what to do instead; enter then denies";
  if (dialog) return DIALOG_PLACEHOLDERS[dialog.question.style];
  if (busySince === undefined) return "Ask a question, or describe a change";
  if (board?.selected && !isActive(board.selected.task)) return `${label(board.selected.name)} isn't working now`;
  return `Type to steer ${label(board?.selected?.name ?? (board ? "the lead" : ""))}`;
}

/** The line above the input says what is happening, and which keys matter now. */
export function statusRule(state: ViewState, width: number, now: number): Row {
  const { dialog, composer, busySince, board, lead, expanded } = state;
  if (dialog) return dialog.hasField ? rule(width, [], dialogHints(dialog)) : rule(width, dialogHints(dialog));
  if (composer.menu) return rule(width, [], keyHints(["↑↓", "move"], ["tab", "complete"], ["esc", "close"]));
  const folding = expanded && !board ? [["ctrl+o", "fold"] as const] : [];
  if (busySince === undefined) {
    return rule(width, composer.draft.text.startsWith("!") ? [strong("shell", "keyword")] : [], keyHints(...folding));
  }
  const teammate = board?.selected && label(board.selected.name);
  const doing = teammate ? strong(` to ${teammate}`, "accent") : span(` ${lead.phase}`);
  const title = [spinner(now), doing, muted(teammate ? "" : ` ${formatDuration(elapsed(busySince, now))}`)];
  return rule(width, title, keyHints(...folding, ["esc", teammate ? `stop ${teammate}` : board ? "stop all" : "stop"]));
}
