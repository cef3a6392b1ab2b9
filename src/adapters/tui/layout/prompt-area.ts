import { cacheShare } from "../../../domain/conversation/usage.js";
import { count, formatCost, formatDuration, formatTokens } from "../../../domain/text/amounts.js";
import type { PermissionMode } from "../../../ports/permission.js";
import type { SessionStatus } from "../../../ports/view.js";
import type { Size } from "../geometry.js";
import { ApprovalDialog } from "../state/dialog.js";
import { isActive } from "../state/team-board.js";
import type { ViewState } from "../state/view-state.js";
import { fieldsThatFit } from "../text/columns.js";
import { clip, joined, type Row, rowWidth, rule, spread } from "../text/row.js";
import { muted, type Span, spaces, span, strong } from "../text/span.js";
import { label } from "../text/untrusted-text.js";
import { dialogHints } from "./dialog-rows.js";
import { type Field, fieldRows } from "./field-rows.js";
import { elapsed, keyHints, percent, spinner } from "./marks.js";

const DIALOG_PLACEHOLDERS = { pick: "Type to search", secret: "Paste it here; it isn't shown", text: "", confirm: "" };
const MODES: Readonly<Record<PermissionMode, Span>> = {
  "read-only": span("read-only", "keyword"),
  ask: span("ask first", "warning"),
  workspace: span("workspace", "good"),
  full: strong("full access", "bad"),
};
const GAP = 2;
const SLOW_COMMAND_MS = 2000;
const GAUGE_CELLS = 8;
const MAX_BRANCH_WIDTH = 24;

export function inputField(state: ViewState, { width, height }: Size): Field {
  const { dialog, composer } = state;
  return fieldRows(dialog?.hasField ? dialog.field : composer.draft, {
    width,
    height: Math.max(1, Math.floor(height / 3)),
    placeholder: placeholder(state),
    secret: dialog?.question.style === "secret",
  });
}

function placeholder({ dialog, busySince, board, isTeamOnly }: ViewState): string {
  if (dialog instanceof ApprovalDialog) return "Or type what to do instead; enter then denies";
  if (dialog?.question.takesText) return dialog.choices.length > 0 ? "Or type your own answer" : "Type your answer";
  if (dialog) return DIALOG_PLACEHOLDERS[dialog.question.style];
  if (isTeamOnly && !board?.selected) return board ? "Press tab to pick a teammate to steer" : "";
  if (busySince === undefined) return "Ask a question, or describe a change";
  if (board?.selected && !isActive(board.selected.task)) return `${label(board.selected.name)} isn't working now`;
  return `Type to steer ${label(board?.selected?.name ?? (board ? "the lead" : ""))}`;
}

/** The line above the input says what is happening, and which keys matter now. */
export function statusRule(state: ViewState, width: number, now: number): Row {
  const { dialog, composer, busySince, board, lead, expanded } = state;
  if (dialog) {
    const hints = dialogHints(dialog, composer.draft.text);
    return dialog.hasField ? rule(width, [], hints) : rule(width, hints);
  }
  if (composer.menu) return rule(width, [], keyHints(["↑↓", "move"], ["tab", "complete"], ["esc", "close"]));
  const folding = expanded && !board ? [["ctrl+o", "fold"] as const] : [];
  if (busySince === undefined) {
    return rule(width, composer.draft.text.startsWith("!") ? [strong("shell", "keyword")] : [], keyHints(...folding));
  }
  const teammate = board?.selected && label(board.selected.name);
  const doing = teammate ? strong(` to ${teammate}`, "accent") : span(` ${lead.phase}`);
  const title = [spinner(now), doing, muted(teammate ? "" : ` ${formatDuration(elapsed(busySince, now))}`)];
  const isSlow = now - (lead.runningCommand?.startedAt ?? now) >= SLOW_COMMAND_MS;
  const background = isSlow && composer.draft.text === "" ? [["ctrl+b", "background"] as const] : [];
  return rule(
    width,
    title,
    keyHints(...background, ...folding, ["esc", teammate ? `stop ${teammate}` : board ? "stop all" : "stop"]),
  );
}

interface Surroundings {
  readonly folder: string;
  readonly branch: string | undefined;
  /** How many are running. */
  readonly jobs: number;
}

/** A commit's id is cut as git cuts it. */
function branchRow(branch: string | undefined): Row {
  if (!branch) return [];
  return clip([span(/^[0-9a-f]{40,}$/.test(branch) ? branch.slice(0, 7) : label(branch), "accent")], MAX_BRANCH_WIDTH);
}

export function footerRow(status: SessionStatus, { folder, branch, jobs }: Surroundings, width: number): Row {
  const { model, effort, contextTokens, contextWindow, spent, priced, costLeft } = status;
  const share = Math.min(1, contextTokens / (contextWindow || 1));
  const tone = share >= 0.9 ? "bad" : share >= 0.7 ? "warning" : undefined;
  const filled = share < 0.01 ? 0 : Math.ceil(share * GAUGE_CELLS);
  const cap = costLeft === undefined ? "" : `, ${formatCost(costLeft)} left`;
  const cost = priced || spent.cost > 0 ? [span(formatCost(spent.cost)), muted(cap)] : [muted("no price")];
  const cache = spent.usage.cacheReadTokens ? [muted("cache "), span(percent(cacheShare(spent.usage)))] : [];
  const field = (side: "left" | "right", rank: number, ...row: Row) => ({ side, rank, row, width: rowWidth(row) });
  const fields = fieldsThatFit(
    [
      field("left", 1, status.planning ? span("planning", "keyword") : MODES[status.mode]),
      field("left", 5, span(label(model.slice(model.lastIndexOf("/") + 1))), muted(effort ? ` ${effort}` : "")),
      field("left", 8, muted(label(folder))),
      field("left", 6, ...branchRow(branch)),
      field("left", 4, ...(jobs > 0 ? [span(count(jobs, "job"), "warning")] : [])),
      field("right", 10, span("━".repeat(filled), tone ?? "accent"), span("─".repeat(GAUGE_CELLS - filled), "line")),
      field("right", 3, muted("context "), span(percent(share), tone)),
      field("right", 9, muted(`${formatTokens(contextTokens)}/${formatTokens(contextWindow)}`)),
      field("right", 7, ...cache),
      field("right", 2, ...cost),
    ],
    width - 3,
    GAP,
  );
  const side = (name: string) => fields.filter((own) => own.side === name).map(({ row }) => row);
  return [spaces(2), ...spread(joined(side("left"), spaces(GAP)), joined(side("right"), spaces(GAP)), width - 3)];
}
