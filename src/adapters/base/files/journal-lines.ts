import { readSync } from "node:fs";

export const MAX_LINE_BYTES = 256 * 2 ** 20;
export const NEWLINE = 0x0a;
const CHUNK_BYTES = 256 * 1024;

/**
 * Splits on LF alone, holding one chunk and one line at a time. A line over the limit is reported without its text.
 * If that is the first line, the file is no journal, and the rest is not read.
 */
export function eachLine(fd: number, size: number, onLine: (text: string | undefined) => void): void {
  const buffer = Buffer.allocUnsafe(Math.min(size, CHUNK_BYTES));
  let lineStart = 0;
  let offset = 0;
  while (offset < size) {
    const chunk = buffer.subarray(0, readSync(fd, buffer, 0, Math.min(buffer.length, size - offset), offset));
    if (chunk.length === 0) break;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, end + 1)) {
      const inChunk = lineStart >= offset;
      onLine(inChunk ? chunk.toString("utf8", lineStart - offset, end) : textBetween(fd, lineStart, offset + end));
      lineStart = offset + end + 1;
    }
    offset += chunk.length;
    if (lineStart === 0 && offset > MAX_LINE_BYTES) break;
  }
  if (lineStart < offset) onLine(textBetween(fd, lineStart, offset));
}

export function textBetween(fd: number, start: number, end: number): string | undefined {
  if (end - start > MAX_LINE_BYTES) return undefined;
  const bytes = Buffer.allocUnsafe(end - start);
  return bytes.toString("utf8", 0, readSync(fd, bytes, 0, bytes.length, start));
}
