import { head } from "../text/clip.js";

const MAX_SHOWN_LINES = 20;
const MAX_COMPARED_CHARS = 300;

/** Shows the part of a file most like some text that it lacks, with whitespace made visible. */
export function nearestLines(text: string, wanted: string): string {
  const lines = text.split("\n");
  const wantedLines = wanted.split("\n").slice(0, MAX_SHOWN_LINES);
  const start = startOfSameLines(lines, wantedLines) ?? startOfSimilarLine(lines, wantedLines);
  if (start === undefined) return "Nothing in the file is like it; read the file again";
  const first = Math.max(start - 1, 0);
  const shown = lines
    .slice(first, Math.max(start, 0) + wantedLines.length + 1)
    .map((line, index) => `${first + index + 1}|${markWhitespace(head(line, MAX_COMPARED_CHARS))}`);
  return `The nearest lines (→ is a tab, · a space at either end):\n${shown.join("\n")}`;
}

/** Each line that matches, whitespace aside, votes for where the text would begin. */
function startOfSameLines(lines: readonly string[], wanted: readonly string[]): number | undefined {
  const positions = new Map(wanted.map((line, position) => [line.trim(), position]));
  const votes = new Map<number, number>();
  let best: { start: number; score: number } | undefined;
  lines.forEach((line, index) => {
    const trimmed = line.trim();
    const position = /[\p{L}\p{N}]/u.test(trimmed) ? positions.get(trimmed) : undefined;
    if (position === undefined) return;
    const start = index - position;
    const score = (votes.get(start) ?? 0) + trimmed.length;
    votes.set(start, score);
    if (score > (best?.score ?? 0)) best = { start, score };
  });
  return best?.start;
}

/** The line that shares the most words with the longest wanted line. */
function startOfSimilarLine(lines: readonly string[], wanted: readonly string[]): number | undefined {
  const longest = wanted.reduce((a, b) => (b.trim().length > a.trim().length ? b : a));
  const words = [...new Set(longest.slice(0, MAX_COMPARED_CHARS).match(/[\p{L}\p{N}_]+/gu))];
  let best: { index: number; score: number } | undefined;
  lines.forEach((line, index) => {
    const score = words.reduce((sum, word) => sum + (line.includes(word) ? word.length : 0), 0);
    if (score > (best?.score ?? 0)) best = { index, score };
  });
  return best && best.index - wanted.indexOf(longest);
}

function markWhitespace(line: string): string {
  return line.replace(/^\s+|\s+$/g, (space) => space.replaceAll(" ", "·")).replaceAll("\t", "→");
}
