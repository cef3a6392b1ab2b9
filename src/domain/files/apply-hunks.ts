import type { Result } from "../../ports/result.js";
import { fail, ok } from "../result.js";
import { oneLine } from "../text/clip.js";
import { nearestLines } from "./nearest-lines.js";
import { type PatchHunk, sideOf } from "./patch-format.js";

const MAX_LISTED_MATCHES = 10;

/** Applies hunks in order. Context keeps the file's own bytes, and a new line takes the ending of the one before it. */
export function applyHunks(text: string, hunks: readonly PatchHunk[]): Result<string> {
  const lines = text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const finder = new HunkFinder(
    lines.map((line) => line.replace(/\r?\n$/, "")),
    hunks,
  );
  const endingNear = (index: number) =>
    (lines[Math.min(index, lines.length - 2)] ?? text).endsWith("\r\n") ? "\r\n" : "\n";
  // The last line gets an ending while lines may still follow it.
  const lacksEnding = text !== "" && !text.endsWith("\n");
  if (lacksEnding) lines[lines.length - 1] += endingNear(lines.length);

  const pieces: string[] = [];
  let copied = 0;
  for (const [index, hunk] of hunks.entries()) {
    const start = finder.locate(hunk, copied);
    if (!start.ok) return fail(`hunk ${index + 1} ${start.error}`);
    pieces.push(lines.slice(copied, start.value).join(""));
    copied = start.value;
    // The closing context is left to be copied later, since the next hunk may share it.
    for (const line of hunk.lines.slice(0, hunk.lines.findLastIndex(isChange) + 1)) {
      if (line[0] === "+") pieces.push(line.slice(1) + endingNear(Math.max(copied - 1, 0)));
      else if (line[0] === " ") pieces.push(lines[copied++] ?? "");
      else copied++;
    }
  }
  const patched = pieces.join("") + lines.slice(copied).join("");
  return ok(lacksEnding ? patched.replace(/\r?\n$/, "") : patched);
}

/** Finds where each of a file's hunks begins. */
class HunkFinder {
  /** Where each line occurs, by its text without the spaces at its ends. */
  readonly #places = new Map<string, number[]>();
  /** How many hunks still expect each text. Identical hunks take identical matches in order. */
  readonly #waiting = new Map<string, number>();

  constructor(
    private readonly lines: readonly string[],
    hunks: readonly PatchHunk[],
  ) {
    for (const [index, line] of lines.entries()) {
      if (!this.#places.get(line.trim())?.push(index)) this.#places.set(line.trim(), [index]);
    }
    for (const text of hunks.map((hunk) => sideOf(hunk, "-").join("\n")))
      this.#waiting.set(text, (this.#waiting.get(text) ?? 0) + 1);
  }

  /** A hunk must match exactly, or but for spaces at the ends of lines, and in only one place. */
  locate(hunk: PatchHunk, from: number): Result<number> {
    const wanted = sideOf(hunk, "-");
    const text = wanted.join("\n");
    const allowed = this.#waiting.get(text) ?? 1;
    this.#waiting.set(text, allowed - 1);
    if (wanted.length === 0 && (hunk.anchors.length === 0 || hunk.atEnd)) return ok(this.lines.length);

    const anchors = this.#anchorLines(hunk.anchors);
    const matches = wanted.length === 0 ? anchors.map((anchor) => anchor + 1) : this.#matches(wanted, hunk);
    if (matches.length === 0) {
      if (wanted.length === 0) return fail(`follows "${oneLine(hunk.anchors.join(" "), 80)}", which was not found.`);
      return fail(`was not found. ${nearestLines(this.lines.join("\n"), text, "the hunk")}`);
    }
    const later = matches.filter((start) => start >= from);
    const starts = anchors.length > 0 ? this.#underAnchors(later, anchors, hunk.lines.findIndex(isChange)) : later;
    const start = starts.at(hunk.atEnd ? -1 : 0);
    if (start === undefined)
      return fail("lies before its @@ line or the previous hunk. Give hunks in the file's order.");
    if (hunk.atEnd || starts.length <= allowed) return ok(start);
    const listed = starts.slice(0, MAX_LISTED_MATCHES).map((index) => index + 1);
    return fail(
      `matches more than once (lines ${listed.join(", ")}). Add context, or @@ lines that name the class and function.`,
    );
  }

  #matches(wanted: readonly string[], hunk: PatchHunk): number[] {
    const placesOf = (line: string) => this.#places.get(line.trim()) ?? [];
    const rarest = wanted.reduce((a, b) => (placesOf(b).length < placesOf(a).length ? b : a));
    const candidates = placesOf(rarest).map((place) => place - wanted.indexOf(rarest));
    for (const form of [(line?: string) => line, (line?: string) => line?.trimEnd()]) {
      const starts = candidates.filter((start) =>
        wanted.every((line, offset) => form(this.lines[start + offset]) === form(line)),
      );
      if (starts.length > 0) return starts;
    }
    // A trailing blank line may be only a separator between this hunk and the next.
    const isPadded = hunk.lines.at(-1) === " " && wanted.length > 1;
    return isPadded ? this.#matches(wanted.slice(0, -1), { ...hunk, lines: hunk.lines.slice(0, -1) }) : [];
  }

  /** The lines that the last anchor can mean, each inside or after the anchors before it. */
  #anchorLines(anchors: readonly string[]): number[] {
    return anchors.reduce<number[]>((outer, anchor) => {
      const places =
        this.#places.get(anchor) ??
        this.lines.flatMap((line, index) => (beginsWithWords(line.trim(), anchor) ? index : []));
      return outer.length > 0 ? this.#underAnchors(places, outer, 0) : places;
    }, []);
  }

  /** The starts whose line at `offset` is in a block that an anchor opens. If none is, the first after each anchor. */
  #underAnchors(starts: readonly number[], anchors: readonly number[], offset: number): number[] {
    const inside = starts.filter((start) => {
      const anchor = anchors.findLast((index) => index <= start + offset);
      return anchor !== undefined && this.#isInBlock(anchor, start + offset);
    });
    if (inside.length > 0) return inside;
    return [...new Set(anchors.flatMap((anchor) => starts.find((start) => start + offset >= anchor) ?? []))];
  }

  /** A block continues while lines are indented further than its first, or only continue its brackets. */
  #isInBlock(opening: number, index: number): boolean {
    const depth = this.lines[opening]?.search(/\S/) ?? 0;
    const ends = (line: string) => /[\p{L}_@]/u.test(line.trimStart().charAt(0)) && line.search(/\S/) <= depth;
    for (let at = opening + 1; at < index; at++) if (ends(this.lines[at] ?? "")) return false;
    return true;
  }
}

function isChange(line: string): boolean {
  return line[0] !== " ";
}

function beginsWithWords(line: string, words: string): boolean {
  return line.startsWith(words) && !/^\w\w$/.test(line.slice(words.length - 1, words.length + 1));
}
