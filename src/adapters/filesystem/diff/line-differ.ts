import { count } from "../../../domain/text/amounts.js";
import { head } from "../../../domain/text/clip.js";
import type { Differ, DiffHunk } from "../../../ports/files.js";

const CONTEXT_LINES = 3;
const MAX_LINES = 400;
const MAX_LINE_LENGTH = 500;
/** Past any of these, a change is shown as one replacement. */
const MAX_COMPARED_LENGTH = 8_000_000;
const MAX_EDITS = 1000;
const TIME_LIMIT_MS = 500;

/** The whole lines in which two texts differ, and the common text just around them. */
interface ChangedRegion {
  /** The line number at which `leading` starts. */
  readonly firstLine: number;
  readonly leading: string;
  readonly removed: string;
  readonly added: string;
  readonly trailing: string;
}

/** Comparing slices runs at the speed of memory, which comparing characters doesn't. */
const STRIDES = [65_536, 256, 1];

export const lineDiffer: Differ = {
  async hunks(before, after) {
    if (before === after) return [];
    const region = changedRegion(before, after, CONTEXT_LINES);
    const hunks = (worthComparing(region) && (await compare(region))) || [replacement(region)];
    return hunks.map((hunk) => ({ ...hunk, lines: hunk.lines.map(shortened) }));
  },
};

/** An insertion, a deletion or a change to one line is its own diff, and needn't load the library. */
function worthComparing({ removed, added }: ChangedRegion): boolean {
  if (removed === "" || added === "" || removed.length + added.length > MAX_COMPARED_LENGTH) return false;
  return countLines(removed) + countLines(added) > 2;
}

async function compare({ firstLine, leading, removed, added, trailing }: ChangedRegion) {
  const { structuredPatch } = await import("diff");
  const limits = { context: CONTEXT_LINES, maxEditLength: MAX_EDITS, timeout: TIME_LIMIT_MS };
  const patch = structuredPatch("", "", leading + removed + trailing, leading + added + trailing, "", "", limits);
  const hunks = patch?.hunks.map(({ oldStart, newStart, lines }) => ({
    oldStart: oldStart + firstLine - 1,
    newStart: newStart + firstLine - 1,
    lines: lines.filter((line) => !line.startsWith("\\")),
  }));
  return hunks && cutShort(hunks);
}

function cutShort(hunks: readonly DiffHunk[]): DiffHunk[] {
  const total = hunks.reduce((sum, hunk) => sum + hunk.lines.length, 0);
  const kept: DiffHunk[] = [];
  let room = MAX_LINES;
  for (const hunk of hunks) {
    const lines = hunk.lines.slice(0, room);
    room -= lines.length;
    kept.push({ ...hunk, lines: room === 0 ? [...lines, ...omission(" ", total - MAX_LINES)] : lines });
    if (room === 0) break;
  }
  return kept;
}

function replacement({ firstLine, leading, removed, added, trailing }: ChangedRegion): DiffHunk {
  const room = removed && added ? MAX_LINES / 2 : MAX_LINES;
  const marked = (mark: string, text: string) => {
    const total = countLines(text);
    const shown = text.split("\n", Math.min(total, room));
    return [...shown.map((line) => mark + head(line, MAX_LINE_LENGTH + 1)), ...omission(mark, total - room)];
  };
  const lines = [...marked(" ", leading), ...marked("-", removed), ...marked("+", added), ...marked(" ", trailing)];
  return { oldStart: firstLine, newStart: firstLine, lines };
}

function omission(mark: string, lines: number): string[] {
  return lines > 0 ? [`${mark}[${count(lines, "more line")} not shown]`] : [];
}

function shortened(line: string): string {
  return line.length > MAX_LINE_LENGTH ? `${head(line, MAX_LINE_LENGTH)}…` : line.replace(/\r$/, "");
}

function changedRegion(before: string, after: string, contextLines: number): ChangedRegion {
  const shorter = Math.min(before.length, after.length);
  const prefix = commonLength(shorter, (from, to) => before.slice(from, to) === after.slice(from, to));
  const start = lineStart(before, prefix);
  const fromEnd = (text: string, from: number, to: number) => text.slice(text.length - to, text.length - from);
  let suffix = commonLength(shorter - start, (from, to) => fromEnd(before, from, to) === fromEnd(after, from, to));
  const wholeLines = [before, after].every((text) => startsLine(text, text.length - suffix));
  if (!wholeLines) suffix = before.length - lineEnd(before, before.length - suffix);
  const end = before.length - suffix;

  let top = start;
  let bottom = end;
  for (let line = 0; line < contextLines; line++) {
    top = lineStart(before, top - 1);
    bottom = lineEnd(before, bottom);
  }
  return {
    firstLine: countLines(before.slice(0, top)) + 1,
    leading: before.slice(top, start),
    removed: before.slice(start, end),
    added: after.slice(start, after.length - suffix),
    trailing: before.slice(end, bottom),
  };
}

function countLines(text: string): number {
  let lines = 0;
  for (let at = 0; at < text.length; at = lineEnd(text, at)) lines++;
  return lines;
}

function commonLength(max: number, same: (from: number, to: number) => boolean): number {
  let length = 0;
  for (const stride of STRIDES) {
    while (length + stride <= max && same(length, length + stride)) length += stride;
  }
  return length;
}

function startsLine(text: string, index: number): boolean {
  return index === 0 || text[index - 1] === "\n";
}

function lineStart(text: string, index: number): number {
  return index <= 0 ? 0 : text.lastIndexOf("\n", index - 1) + 1;
}

function lineEnd(text: string, index: number): number {
  return text.indexOf("\n", index) + 1 || text.length;
}
