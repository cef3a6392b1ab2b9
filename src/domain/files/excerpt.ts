/** A file is searched in parts of whole lines. Each but the last has at least this many bytes. */
const PART_BYTES = 64 * 1024;
const MIN_FILE_BYTES = 2 ** 20;
/** A character takes at most three bytes, so a quote this long fits in a part. */
const MAX_QUOTE_LENGTH = PART_BYTES / 4;
const NEWLINE = 0x0a;

/** Whole lines of a file, from one byte offset to another. */
export interface Excerpt {
  readonly start: number;
  readonly end: number;
  readonly linesAbove: number;
}

/**
 * The lines of a large UTF-8 file that hold every match of each quote, whatever ends its lines, with a wide margin.
 * Undefined for any other file, or if there is no match. `onText` gets the file's text, a part at a time.
 */
export function findExcerpt(
  bytes: Uint8Array,
  quotes: readonly string[],
  onText: (text: string) => void,
): Excerpt | undefined {
  if (bytes.length < MIN_FILE_BYTES || quotes.some(({ length }) => length > MAX_QUOTE_LENGTH)) return undefined;
  const wanted = quotes.map(longestLine);
  const parts: (Excerpt & { readonly mayMatch: boolean })[] = [];
  for (let start = 0, linesAbove = 0; start < bytes.length; ) {
    const end = bytes.indexOf(NEWLINE, start + PART_BYTES) + 1 || bytes.length;
    const text = strictUtf8(bytes.subarray(start, end));
    if (text === undefined) return undefined;
    onText(text);
    parts.push({ start, end, linesAbove, mayMatch: wanted.some((line) => text.includes(line)) });
    for (let at = text.indexOf("\n"); at !== -1; at = text.indexOf("\n", at + 1)) linesAbove++;
    start = end;
  }
  const near = parts.filter((part, index) => part.mayMatch || parts[index - 1]?.mayMatch || parts[index + 1]?.mayMatch);
  const [first, last] = [near[0], near.at(-1)];
  return first && last && { start: first.start, end: last.end, linesAbove: first.linesAbove };
}

function longestLine(quote: string): string {
  const lines = quote.split(/[\r\n]/).map((line) => line.trim());
  return lines.reduce((a, b) => (b.length > a.length ? b : a));
}

function strictUtf8(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return undefined;
  }
}
