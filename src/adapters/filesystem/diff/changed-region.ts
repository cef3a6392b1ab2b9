/** The whole lines in which two texts differ, and the common text just around them. */
export interface ChangedRegion {
  /** The line number at which `leading` starts. */
  readonly firstLine: number;
  readonly leading: string;
  readonly removed: string;
  readonly added: string;
  readonly trailing: string;
}

/** Comparing slices runs at the speed of memory, which comparing characters doesn't. */
const STRIDES = [65_536, 256, 1];

export function changedRegion(before: string, after: string, contextLines: number): ChangedRegion {
  const shorter = Math.min(before.length, after.length);
  const prefix = commonLength(shorter, (from, to) => before.slice(from, to) === after.slice(from, to));
  const start = lineStart(before, prefix);
  const fromEnd = (text: string, from: number, to: number) => text.slice(text.length - to, text.length - from);
  let suffix = commonLength(shorter - start, (from, to) => fromEnd(before, from, to) === fromEnd(after, from, to));
  const wholeLines = [before, after].every((text) => startsLine(text, text.length - suffix));
  if (!wholeLines) suffix = before.length - lineEnd(before, before.length - suffix);
  const end = before.length - suffix;

  let top = start;
  let bottom = end;
  for (let line = 0; line < contextLines; line++) {
    top = lineStart(before, top - 1);
    bottom = lineEnd(before, bottom);
  }
  return {
    firstLine: countLines(before.slice(0, top)) + 1,
    leading: before.slice(top, start),
    removed: before.slice(start, end),
    added: after.slice(start, after.length - suffix),
    trailing: before.slice(end, bottom),
  };
}

export function countLines(text: string): number {
  let lines = 0;
  for (let at = 0; at < text.length; at = lineEnd(text, at)) lines++;
  return lines;
}

function commonLength(max: number, same: (from: number, to: number) => boolean): number {
  let length = 0;
  for (const stride of STRIDES) {
    while (length + stride <= max && same(length, length + stride)) length += stride;
  }
  return length;
}

function startsLine(text: string, index: number): boolean {
  return index === 0 || text[index - 1] === "\n";
}

function lineStart(text: string, index: number): number {
  return index <= 0 ? 0 : text.lastIndexOf("\n", index - 1) + 1;
}

function lineEnd(text: string, index: number): number {
  return text.indexOf("\n", index) + 1 || text.length;
}
