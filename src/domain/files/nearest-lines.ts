import { head } from "../text/clip.js";

const MAX_SHOWN_LINES = 20;
const MAX_COMPARED_CHARS = 300;

/** Shows the part of a file most like some text that it lacks, with whitespace made visible. */
export function nearestLines(text: string, wanted: string, quoteName: string): string {
  const unnumbered = wanted.replace(/^\d+\|/gm, "");
  if (unnumbered !== wanted && unnumbered.trim() && text.includes(unnumbered))
    return "Quote it without the `number|` that read_file adds";
  const lines = text.split("\n");
  const wantedLines = wanted.split("\n");
  const start = startOfSameLines(lines, wantedLines) ?? startOfSimilarLine(lines, wantedLines);
  if (start === undefined) return "Nothing in the file is like it; read the file again";
  const differs = firstDifference(lines, start, wantedLines);
  const from = start + Math.max(Math.min(differs - MAX_SHOWN_LINES / 2, wantedLines.length - MAX_SHOWN_LINES), 0);
  const first = Math.max(from - 1, 0);
  const shown = lines
    .slice(first, Math.max(from, 0) + Math.min(wantedLines.length, MAX_SHOWN_LINES) + 1)
    .map((line, index) => `${first + index + 1}|${markWhitespace(head(line, MAX_COMPARED_CHARS))}`);
  const lead =
    differs > 0
      ? `Line ${differs + 1} of ${quoteName} is the first to differ from the file, at line ${start + differs + 1}. `
      : "";
  return `${lead}The nearest lines (→ is a tab, · a space at either end):\n${shown.join("\n")}`;
}

/** A quote may begin and end in the middle of a line. */
function firstDifference(lines: readonly string[], start: number, wanted: readonly string[]): number {
  return wanted.findIndex((quoted, index) => {
    const line = lines[start + index];
    if (index === 0) return !line?.endsWith(quoted);
    return index === wanted.length - 1 ? !line?.startsWith(quoted) : line !== quoted;
  });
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
