import type { Result } from "../../ports/result.js";
import { fail, ok } from "../result.js";
import { nearestLines } from "./nearest-lines.js";

export interface Replacement {
  readonly oldText: string;
  readonly newText: string;
  readonly all: boolean;
}

const MAX_LISTED_MATCHES = 10;

/** Replaces text, matching across line endings. New lines take the local ending, and nothing else changes. */
export function replaceText(text: string, change: Replacement): Result<{ text: string; count: number }> {
  const plain = withLf(text);
  const [oldText, newText] = [withLf(change.oldText), withLf(change.newText)];
  if (oldText === newText) return fail("old_text and new_text are the same");

  const starts: number[] = [];
  for (
    let at = plain.indexOf(oldText);
    at !== -1;
    at = plain.indexOf(oldText, at + (change.all ? oldText.length : 1))
  ) {
    if (starts.push(at) > MAX_LISTED_MATCHES && !change.all) break;
  }
  if (starts.length === 0) return fail(`old_text was not found. ${nearestLines(plain, oldText, "old_text")}`);
  if (starts.length > 1 && !change.all) {
    const lines = starts.slice(0, MAX_LISTED_MATCHES).map((at) => plain.slice(0, at).split("\n").length);
    const listed = lines.join(", ") + (starts.length > lines.length ? " and more" : "");
    return fail(`old_text matches more than once (lines ${listed}). Add context, or set replace_all`);
  }

  // Only the part that differs is rewritten, so the line endings in the context that the model quoted stay as they are.
  const { before, after } = commonEnds(oldText, newText);
  const middle = newText.slice(before, newText.length - after);
  const locate = offsetMapper(text);
  const pieces: string[] = [];
  let copied = 0;
  for (const start of starts) {
    const from = locate(start + before);
    const crlf = middle.includes("\n") && endsLinesWithCrlf(text, from);
    pieces.push(text.slice(copied, from), crlf ? middle.replaceAll("\n", "\r\n") : middle);
    copied = locate(start + oldText.length - after);
  }
  return ok({ text: [...pieces, text.slice(copied)].join(""), count: starts.length });
}

/** Gives new content the line ending of the text that it replaces, unless it brings its own. */
export function withEndingsOf(original: string, content: string): string {
  return endsLinesWithCrlf(original, 0) && !content.includes("\r") ? content.replaceAll("\n", "\r\n") : content;
}

function withLf(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

function endsLinesWithCrlf(text: string, near: number): boolean {
  const next = text.indexOf("\n", near);
  return text[(next === -1 ? text.lastIndexOf("\n") : next) - 1] === "\r";
}

function commonEnds(a: string, b: string): { before: number; after: number } {
  const shorter = Math.min(a.length, b.length);
  let before = 0;
  while (before < shorter && a[before] === b[before]) before++;
  let after = 0;
  while (after < shorter - before && a[a.length - 1 - after] === b[b.length - 1 - after]) after++;
  return { before, after };
}

/** Maps ascending offsets in the LF form of a text to offsets in the text itself. */
function offsetMapper(text: string): (offset: number) => number {
  let passed = 0;
  let nextCrlf = text.indexOf("\r\n");
  return (offset) => {
    while (nextCrlf !== -1 && nextCrlf < offset + passed) {
      passed++;
      nextCrlf = text.indexOf("\r\n", nextCrlf + 2);
    }
    return offset + passed;
  };
}
