import type { Row } from "../text/row.js";
import { muted, strong } from "../text/span.js";
import { linesOf } from "../text/untrusted-text.js";
import { wrap } from "../text/wrap.js";
import { diffRows } from "./diff-rows.js";

/** A unified diff as git prints it, drawn like any other. */
export function patchRows(patch: string, width: number): Row[] {
  const rows: Row[] = [];
  const lines = linesOf(patch.trimEnd());
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? "";
    const range = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
    if (range) {
      const body = hunkBody(lines, at + 1, Number(range[2] ?? 1) + Number(range[4] ?? 1));
      if (!lines[at - 1]?.startsWith("+++ ")) rows.push([muted("  ⋮")]);
      const hunk = {
        oldStart: Number(range[1]),
        newStart: Number(range[3]),
        lines: body.filter((own) => own[0] !== "\\"),
      };
      for (const row of diffRows([hunk], width)) rows.push(row);
      at += body.length;
    } else if (line.startsWith("+++ ")) {
      const path = line === "+++ /dev/null" ? `${lines[at - 1]} (deleted)` : line;
      rows.push(...(rows.length > 0 ? [[]] : []), ...wrap([strong(path.replace(/^\S+ ([ab]\/)?/, ""))], width));
    } else if (!isRestated(lines, at)) rows.push(...wrap([muted(line)], width));
  }
  return rows;
}

/** `sides` counts a context line twice, as a hunk's header does. */
function hunkBody(lines: readonly string[], start: number, sides: number): string[] {
  let end = start;
  for (let left = sides; left > 0 && /^[ +\\-]/.test(lines[end] ?? ""); end++) {
    left -= { " ": 2, "\\": 0 }[lines[end]?.charAt(0) ?? ""] ?? 1;
  }
  return lines.slice(start, end);
}

/** Whether this header line says no more than the file name that is about to be shown. */
function isRestated(lines: readonly string[], at: number): boolean {
  if (/^(index |--- |new file mode|deleted file mode)/.test(lines[at] ?? "")) return true;
  const next = lines.slice(at + 1, at + 8).find((line) => /^(diff |\+\+\+ )/.test(line));
  return Boolean(lines[at]?.startsWith("diff ") && next?.startsWith("+++ "));
}
