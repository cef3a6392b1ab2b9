import { cacheShare } from "../../../domain/conversation/usage.js";
import { formatCost, formatTokens } from "../../../domain/text/amounts.js";
import type { PermissionMode } from "../../../ports/permission.js";
import type { SessionStatus } from "../../../ports/view.js";
import { fieldsThatFit } from "../text/columns.js";
import { joined, type Row, rowWidth, spread } from "../text/row.js";
import { muted, type Span, spaces, span, strong } from "../text/span.js";
import { label } from "../text/untrusted-text.js";
import { percent } from "./marks.js";

const MODES: Readonly<Record<PermissionMode, Span>> = {
  "read-only": span("read-only", "keyword"),
  ask: span("ask first", "warning"),
  workspace: span("workspace", "good"),
  full: strong("full access", "bad"),
};
const GAP = 2;
const GAUGE_CELLS = 8;

export function footerRow(status: SessionStatus, folder: string, width: number): Row {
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
      field("left", 4, span(label(model.slice(model.lastIndexOf("/") + 1))), muted(effort ? ` ${effort}` : "")),
      field("left", 6, muted(label(folder))),
      field("right", 8, span("━".repeat(filled), tone ?? "accent"), span("─".repeat(GAUGE_CELLS - filled), "line")),
      field("right", 3, muted("context "), span(percent(share), tone)),
      field("right", 7, muted(`${formatTokens(contextTokens)}/${formatTokens(contextWindow)}`)),
      field("right", 5, ...cache),
      field("right", 2, ...cost),
    ],
    width - 3,
    GAP,
  );
  const side = (name: string) =>
    joined(
      fields.filter((own) => own.side === name).map(({ row }) => row),
      spaces(GAP),
    );
  return [spaces(2), ...spread(side("left"), side("right"), width - 3)];
}
