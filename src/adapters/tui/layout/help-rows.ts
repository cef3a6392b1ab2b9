import { fit, indent, type Row, rule } from "../text/row.js";
import { muted, span, strong } from "../text/span.js";
import { keyHints } from "./marks.js";

const KEYS = [
  ["enter", "send, or steer"],
  ["ctrl+j", "new line"],
  ["esc", "stop"],
  ["shift+tab", "permission mode"],
  ["/", "commands"],
  ["@", "attach a file"],
  ["!", "run a command"],
  ["↑ ↓", "history"],
  ["ctrl+r", "search history"],
  ["ctrl+g", "write in $EDITOR"],
  ["ctrl+o", "full output"],
  ["ctrl+t", "plan, or team"],
  ["tab", "next teammate"],
  ["pgup pgdn", "scroll"],
  ["drag", "copy text"],
  ["ctrl+l", "redraw"],
  ["ctrl+z", "suspend"],
  ["ctrl+c", "clear, then quit"],
] as const;
const KEY_WIDTH = 11;
const NARROWEST_COLUMN = 29;

export function helpRows(width: number): Row[] {
  const columns = Math.max(1, Math.min(3, Math.floor((width - 2) / NARROWEST_COLUMN)));
  const height = Math.ceil(KEYS.length / columns);
  const columnWidth = Math.min(38, Math.floor((width - 2) / columns));
  const rows = Array.from({ length: height }, (_, line) =>
    KEYS.filter((_key, index) => index % height === line).flatMap(([key, action]) =>
      fit([span(key.padEnd(KEY_WIDTH), "accent"), muted(action)], columnWidth),
    ),
  );
  return [rule(width, [strong("Keys")], keyHints(["esc", "close"])), ...indent(rows)];
}
