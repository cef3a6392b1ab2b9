import { type Line, shownText } from "../input/pastes.js";
import { isActive } from "../state/board-task.js";
import type { ViewState } from "../state/view-state.js";
import { joined, type Row, spread } from "../text/row.js";
import { muted, span } from "../text/span.js";
import { label } from "../text/untrusted-text.js";
import { DOT, keyHints, WIDEST_SPREAD } from "./marks.js";

const MOST_QUEUED = 3;

/** What the user has sent, and no agent has read yet. */
export function queueRows({ steering, held, board }: ViewState, width: number): Row[] {
  const row = (when: string) => (line: Line) => [muted(`  ${when}  `), span(label(shownText(line)))];
  const rows = [...steering.map(row("queued")), ...held.map(row("next"))];
  const teammate = board?.selected;
  // What a teammate was told can't be taken back, so only the lead's lines offer an edit.
  const edit = rows.length > 0 ? keyHints(["↑", "edit"]) : [];
  if (teammate?.steering && isActive(teammate.task))
    rows.push(...teammate.steering.map(row(`for ${label(teammate.name)}`)));
  const hidden = rows.length - MOST_QUEUED;
  const remark = joined([hidden > 0 ? [muted(`${hidden} more`)] : [], edit], DOT);
  return rows
    .slice(-MOST_QUEUED)
    .map((own, index) => spread(own, index === 0 ? remark : [], Math.min(width - 1, WIDEST_SPREAD + 2)));
}
