import { head } from "../../../domain/text/clip.js";
import type { DiffHunk } from "../../../ports/files.js";
import { clip, hang, type Row } from "../text/row.js";
import { muted, span } from "../text/span.js";
import { wrap } from "../text/wrap.js";
import { LONGEST_COMPARED, pairUp, TONES, withChangedWords } from "./changed-words.js";

/** Numbered lines, with the changed words marked. Stops after `most` lines. */
export function diffRows(hunks: readonly DiffHunk[], width: number, most = Infinity): Row[] {
  const digits = String(
    Math.max(0, ...hunks.map((hunk) => Math.max(hunk.oldStart, hunk.newStart) + hunk.lines.length)),
  ).length;
  const rows: Row[] = [];
  let left = most;
  for (const hunk of hunks) {
    if (left <= 0) break;
    if (rows.length > 0) rows.push([muted("⋮".padStart(digits))]);
    const partners = pairUp(hunk.lines);
    let { oldStart: before, newStart: after } = hunk;
    hunk.lines.slice(0, left).forEach((line, index) => {
      const sign = line.charAt(0);
      const gutter = [
        muted(String(sign === "-" ? before : after).padStart(digits)),
        span(` ${sign} `, TONES[sign]?.[0]),
      ];
      const content = withChangedWords(
        most === Infinity ? line : head(line, LONGEST_COMPARED + 1),
        partners.get(index),
      );
      const room = width - digits - 3;
      rows.push(...hang(wrap(most === Infinity ? content : clip(content, room * 3), room, "cells"), gutter));
      if (sign !== "+") before++;
      if (sign !== "-") after++;
    });
    left -= hunk.lines.length;
  }
  return rows;
}
