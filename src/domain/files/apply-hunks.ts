import type { Result } from "../../ports/result.js";
import { fail, ok } from "../result.js";
import { oneLine } from "../text/clip.js";
import { nearestLines } from "./nearest-lines.js";
import { type PatchHunk, sideOf } from "./patch-format.js";

const MAX_LISTED_MATCHES = 10;

/** Applies hunks in order. Context keeps the file's own bytes, and a new line takes the ending of the one before it. */
export function applyHunks(text: string, hunks: readonly PatchHunk[]): Result<string> {
  const lines = text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const plain = lines.map((line) => line.replace(/\r?\n$/, ""));
  const endingNear = (index: number) =>
    (lines[Math.min(index, lines.length - 2)] ?? text).endsWith("\r\n") ? "\r\n" : "\n";
  // The last line gets an ending while lines may still follow it.
  const lacksEnding = text !== "" && !text.endsWith("\n");
  if (lacksEnding) lines[lines.length - 1] += endingNear(lines.length);

  const pieces: string[] = [];
  let copied = 0;
  for (const [index, hunk] of hunks.entries()) {
    const start = locate(plain, copied, hunk, hunks.slice(index + 1));
    if (!start.ok) return fail(`hunk ${index + 1} ${start.error}`);
    pieces.push(lines.slice(copied, start.value).join(""));
    copied = start.value;
    for (const line of hunk.lines) {
      if (line[0] === "+") pieces.push(line.slice(1) + endingNear(Math.max(copied - 1, 0)));
      else if (line[0] === " ") pieces.push(lines[copied++] ?? "");
      else copied++;
    }
  }
  const patched = pieces.join("") + lines.slice(copied).join("");
  return ok(lacksEnding ? patched.replace(/\r?\n$/, "") : patched);
}

/** Where a hunk begins. It must match exactly, or but for spaces at the ends of lines, and in only one place. */
function locate(lines: readonly string[], from: number, hunk: PatchHunk, later: readonly PatchHunk[]): Result<number> {
  const wanted = sideOf(hunk, "-");
  const anchored = afterAnchors(lines, from, hunk.anchors);
  if (wanted.length === 0) {
    if (hunk.anchors.length === 0 || hunk.atEnd) return ok(lines.length);
    return anchored === undefined
      ? fail(`follows "${oneLine(hunk.anchors.join(" "), 80)}", which was not found.`)
      : ok(anchored);
  }
  // The context may begin with the anchor's own line.
  const searchFrom = anchored === undefined ? from : Math.max(anchored - 1, from);
  const exact = matches(lines, wanted, searchFrom, (line) => line);
  const starts = exact.length > 0 ? exact : matches(lines, wanted, searchFrom, (line) => line.trimEnd());
  const [first] = starts;
  if (first === undefined) {
    if (matches(lines, wanted, 0, (line) => line).length === 0) {
      return fail(`was not found. ${nearestLines(lines.join("\n"), wanted.join("\n"), "the hunk")}`);
    }
    return fail("lies before its @@ line or the previous hunk. Give hunks in the file's order.");
  }
  if (hunk.atEnd) return ok(starts.at(-1) ?? first);
  // Equal hunks take equal places in turn.
  const twins = later.filter((other) => sideOf(other, "-").join("\n") === wanted.join("\n")).length;
  if (anchored !== undefined || starts.length <= twins + 1) return ok(first);
  const listed = starts.slice(0, MAX_LISTED_MATCHES).map((start) => start + 1);
  return fail(
    `matches more than once (lines ${listed.join(", ")}). Add context, or an @@ line that names the function.`,
  );
}

/** The index after the last anchor's line. Undefined if there is no anchor, or one is missing. */
function afterAnchors(lines: readonly string[], from: number, anchors: readonly string[]): number | undefined {
  let next = from;
  for (const anchor of anchors) {
    const find = (fits: (line: string) => boolean) => lines.findIndex((line, index) => index >= next && fits(line));
    next = find((line) => line.trim() === anchor) + 1 || find((line) => beginsWithWords(line.trim(), anchor)) + 1;
    if (next === 0) return undefined;
  }
  return anchors.length > 0 ? next : undefined;
}

function beginsWithWords(line: string, words: string): boolean {
  return line.startsWith(words) && !/^\w\w$/.test(line.slice(words.length - 1, words.length + 1));
}

function matches(
  lines: readonly string[],
  wanted: readonly string[],
  from: number,
  form: (line: string) => string,
): number[] {
  const target = wanted.map(form);
  const starts: number[] = [];
  for (let start = from; start + target.length <= lines.length; start++) {
    if (target.every((line, offset) => form(lines[start + offset] ?? "") === line)) starts.push(start);
  }
  return starts;
}
