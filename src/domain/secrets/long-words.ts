import type { Span } from "./span.js";

/** No token or random value that is worth looking for is shorter. */
const MIN_LENGTH = 16;
const SPACE = 32;

/**
 * The stretches with no space or line break that are long enough to hold a token. It reads backwards from where such a
 * stretch would have to reach, and so skips most characters of ordinary text.
 */
export function longWords(text: string): Span[] {
  const words: Span[] = [];
  const wordEnd = /[\0- ]|$/g;
  let start = 0;
  while (start + MIN_LENGTH <= text.length) {
    let at = start + MIN_LENGTH - 1;
    while (at >= start && text.charCodeAt(at) > SPACE) at--;
    if (at < start) {
      wordEnd.lastIndex = start + MIN_LENGTH;
      at = wordEnd.exec(text)?.index ?? text.length;
      words.push({ start, end: at });
    }
    start = at + 1;
  }
  return words;
}
