import type { TaskItem } from "../../../ports/message.js";
import { clip, indent, joined, type Row, rowWidth, rule, spread } from "../text/row.js";
import { muted, spaces, span, strong } from "../text/span.js";
import { label } from "../text/untrusted-text.js";
import { windowStart } from "./list-rows.js";
import { keyHints, MARKS, WIDEST_SPREAD } from "./marks.js";

const LABEL_AND_PROGRESS = 15;
const ITEM_MARKS = { pending: MARKS.waiting, in_progress: MARKS.active, completed: MARKS.ok, blocked: MARKS.attention };

/** The whole task list when `open`, else one row for as long as something is left to do. */
export function planRows(tasks: readonly TaskItem[], open: boolean, width: number, height: number): Row[] {
  const done = tasks.filter(({ status }) => status === "completed").length;
  const progress = muted(`${done}/${tasks.length}`);
  const items = tasks.map(({ title, status }): Row => {
    return [ITEM_MARKS[status], span(` ${label(title)}`, status === "in_progress" ? undefined : "muted")];
  });
  const active = tasks.findIndex(({ status }) => status === "in_progress");
  const current = active === -1 ? tasks.findIndex(({ status }) => status !== "completed") : active;
  if (open && tasks.length > 0) {
    const start = windowStart(items.length, current, height - 1);
    const shown = items.slice(start, start + height - 1).map((item) => clip(item, width - 3));
    return [rule(width, [strong("Plan "), progress], keyHints(["ctrl+t", "close"])), ...indent(shown)];
  }
  if (done === tasks.length) return [];
  const all = joined(items, spaces(3));
  const room = Math.min(width - 3, WIDEST_SPREAD);
  const [shown, key] = rowWidth(all) <= room - LABEL_AND_PROGRESS ? [all, ""] : [items[current] ?? [], " (ctrl+t)"];
  return indent([spread([strong("plan  "), ...shown], [progress, muted(key)], room)]);
}
