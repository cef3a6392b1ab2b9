import { count } from "../../../domain/text/amounts.js";
import { head } from "../../../domain/text/clip.js";
import type { Differ, DiffHunk } from "../../../ports/files.js";
import { type ChangedRegion, changedRegion, countLines } from "./changed-region.js";

const CONTEXT_LINES = 3;
const MAX_LINES = 400;
const MAX_LINE_LENGTH = 500;
/** Past any of these, a change is shown as one replacement. */
const MAX_COMPARED_LENGTH = 8_000_000;
const MAX_EDITS = 1000;
const TIME_LIMIT_MS = 500;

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
