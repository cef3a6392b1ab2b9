// Finds the bodies of PEM private keys. Each line is a span of its own, so that line numbers stay true.
import type { Span } from "./span.js";

/** An RSA key of 16,384 bits fits, with a prefix on every line. */
export const MAX_KEY_LENGTH = 32_768;
const MARK = "PRIVATE KEY";
const HEADER_END = /^PRIVATE KEY(?: BLOCK)?-----/;
const HEADER_START = /-----BEGIN [A-Z0-9 ]{0,20}$/;
/** A line break, as it is or escaped in a string, or the footer of a key that was joined into one line. */
const LINE_END = /\n|\\+n|-----END|$/g;
const BASE64 = /[A-Za-z0-9+/]+={0,2}/g;
const FULL_LINE_LENGTH = 40;
/** Room for the rest of the header's line, the headers of an encrypted key, and a blank line. */
const MAX_LINES_BEFORE_BODY = 5;

export interface PrivateKey {
  readonly headerStart: number;
  readonly lines: readonly Span[];
  /** Set if the text ends before the key does. */
  readonly isOpen: boolean;
}

export function findPrivateKeys(text: string): PrivateKey[] {
  const keys: PrivateKey[] = [];
  for (let at = text.indexOf(MARK); at !== -1; at = text.indexOf(MARK, at + MARK.length)) {
    const opening = HEADER_START.exec(text.slice(Math.max(at - 32, 0), at))?.[0];
    const closing = HEADER_END.exec(text.slice(at, at + 32))?.[0];
    if (!opening || !closing) continue;
    const start = at + closing.length;
    const next = text.indexOf("-----BEGIN", start);
    const end = Math.min(next === -1 ? text.length : next, start + MAX_KEY_LENGTH);
    const { lines, reachesEnd } = bodyOf(text.slice(start, end), start);
    keys.push({ headerStart: at - opening.length, lines, isOpen: reachesEnd && end === text.length });
  }
  return keys;
}

/** A line may have a number or a path before it, and quotes around it. */
function bodyOf(text: string, offset: number): { lines: Span[]; reachesEnd: boolean } {
  const lines: Span[] = [];
  let start = 0;
  let misses = 0;
  for (const { 0: ending, index } of text.matchAll(LINE_END)) {
    const runs = [...text.slice(start, index).matchAll(BASE64)];
    const full = runs.filter(([run]) => run.length >= FULL_LINE_LENGTH);
    const last = runs.findLast(([run]) => run.length % 4 === 0 && !/^\d+$/.test(run));
    const isLastLine = lines.length > 0 && last && !full.includes(last) && endsBody(text, start + last.index, last[0]);
    for (const { 0: run, index: at } of isLastLine ? [...full, last] : full) {
      lines.push({ start: offset + start + at, end: offset + start + at + run.length });
    }
    if (ending === "") break;
    misses = full.length > 0 ? 0 : misses + 1;
    if (ending === "-----END" || misses > MAX_LINES_BEFORE_BODY) return { lines, reachesEnd: false };
    start = index + ending.length;
  }
  return { lines, reachesEnd: true };
}

/** Only the footer tells a key's short last line from a word, or a path, that follows a key which was cut off. */
function endsBody(text: string, start: number, run: string): boolean {
  const after = text.slice(start + run.length, start + run.length + 300);
  return /^(?:\s*-----END|(?:\\+[rn]|["'`,+\r ]){0,12}(?:\n[^\n]*)?-----END)/.test(after);
}
