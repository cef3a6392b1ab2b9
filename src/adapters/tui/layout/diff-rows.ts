import { head } from "../../../domain/text/clip.js";
import { revealed } from "../../../domain/text/printable.js";
import type { DiffHunk } from "../../../ports/files.js";
import { clip, hang, type Row } from "../text/row.js";
import { muted, span, strong, type Tone } from "../text/span.js";
import { linesOf, TAB } from "../text/untrusted-text.js";
import { wrap } from "../text/wrap.js";

/** Tones, by a diff line's sign. */
const TONES: Readonly<Record<string, readonly [line: Tone, word: Tone]>> = {
  "+": ["good", "addedWord"],
  "-": ["bad", "removedWord"],
};
const MAX_COMPARED_LENGTH = 2000;
const WORDS = /[\p{L}\p{M}\p{N}_]+|[\s\S]/gu;

/** Numbered lines, with the changed words marked. Stops after `max` lines. */
export function diffRows(hunks: readonly DiffHunk[], width: number, max = Infinity): Row[] {
  const lastNumbers = hunks.map((hunk) => Math.max(hunk.oldStart, hunk.newStart) + hunk.lines.length);
  const digits = String(Math.max(0, ...lastNumbers)).length;
  const rows: Row[] = [];
  let left = max;
  for (const hunk of hunks) {
    if (left <= 0) break;
    if (rows.length > 0) rows.push([muted("⋮".padStart(digits))]);
    const partners = pairUp(hunk.lines);
    let { oldStart: before, newStart: after } = hunk;
    hunk.lines.slice(0, left).forEach((line, index) => {
      const sign = line.charAt(0);
      const number = String(sign === "-" ? before : after);
      const gutter = [muted(number.padStart(digits)), span(` ${sign} `, TONES[sign]?.[0])];
      const shown = max === Infinity ? line : head(line, MAX_COMPARED_LENGTH + 1);
      const content = withChangedWords(shown, partners.get(index));
      const room = width - digits - 3;
      rows.push(...hang(wrap(max === Infinity ? content : clip(content, room * 3), room, "cells"), gutter));
      if (sign !== "+") before++;
      if (sign !== "-") after++;
    });
    left -= hunk.lines.length;
  }
  return rows;
}

/** Pairs removed and added lines by index, where a run of lines was replaced by an equally long one. */
function pairUp(lines: readonly string[]): Map<number, string | undefined> {
  const partners = new Map<number, string | undefined>();
  const signs = lines.map((line) => line.charAt(0) || " ").join("");
  for (const { 1: removed = "", 2: added = "", index } of signs.matchAll(/(-+)(\+*)/g)) {
    if (removed.length !== added.length) continue;
    for (let at = index; at < index + removed.length; at++) {
      partners.set(at, lines[at + removed.length]).set(at + removed.length, lines[at]);
    }
  }
  return partners;
}

/** A diff line without its sign. The words in which it differs from its partner stand out. */
function withChangedWords(line: string, partner: string | undefined): Row {
  const [lineTone, wordTone] = TONES[line.charAt(0)] ?? [];
  if (partner === undefined || Math.max(line.length, partner.length) > MAX_COMPARED_LENGTH)
    return [span(contentOf(line), lineTone)];
  const own = contentOf(line).match(WORDS) ?? [];
  const other = contentOf(partner).match(WORDS) ?? [];
  const shorter = Math.min(own.length, other.length);
  let start = 0;
  let end = 0;
  while (start < shorter && own[start] === other[start]) start++;
  while (end < shorter - start && own.at(-1 - end) === other.at(-1 - end)) end++;
  const [same, changed, rest] = [own.slice(0, start), own.slice(start, own.length - end), own.slice(own.length - end)];
  const related = [...same, ...rest].join("").trim() !== "";
  return [
    span(same.join(""), lineTone),
    span(changed.join(""), related ? wordTone : lineTone),
    span(rest.join(""), lineTone),
  ];
}

/** The user may be asked to approve this, so control characters are shown. */
function contentOf(line: string): string {
  return revealed(line.slice(1).replace(/\r$/, "")).replaceAll("\t", TAB);
}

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
      const hunkLines = body.filter((own) => own[0] !== "\\");
      const hunk = { oldStart: Number(range[1]), newStart: Number(range[3]), lines: hunkLines };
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
