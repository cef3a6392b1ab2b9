import { readdirSync } from "node:fs";
import { join } from "node:path";
import { tryOr } from "../../base/files/file-failures.js";
import { readEntry, statsOf } from "./disk-entry.js";

type ModeTest = (mode: number) => boolean;

const TYPE_MASK = 0o170000;
const GITLINK = 0o160000;
const HEADER_BYTES = 12;
const MODE_OFFSET = 24;
const HASH_OFFSET = 40;
/** SHA-1 and SHA-256. An index doesn't say which it has, but only one of them reads to the end. */
const HASH_SIZES = [20, 32];
const EXTENDED_FLAG = 0x4000;
const LENGTH_MASK = 0xfff;
const MAX_INDEX_BYTES = 2 ** 30;
const MAX_PATH_BYTES = 2 ** 16;

/**
 * The paths that a git folder's index holds as repositories. `git status` enters each, and obeys its configuration,
 * whether or not `.gitmodules` names it.
 */
export function gitlinksIn(folder: string): string[] {
  const names = tryOr([], () => readdirSync(folder)).filter((name) => /^(?:index$|sharedindex\.)/.test(name));
  const indexes = names.flatMap((name) => {
    const entry = readEntry(join(folder, name), statsOf(join(folder, name)), MAX_INDEX_BYTES);
    return entry.kind === "file" ? [entry.bytes] : [];
  });

  const paths = (isWanted: ModeTest) =>
    indexes.flatMap((index) => HASH_SIZES.flatMap((size) => tryOr([], () => pathsOf(index, size, isWanted))));
  const gitlinks = paths((mode) => (mode & TYPE_MASK) === GITLINK);
  // In a split index, an entry with no path stands for one of the shared index.
  return gitlinks.includes("") ? paths(() => true).filter(Boolean) : gitlinks;
}

/** Reads versions 2 to 4 of the format that gitformat-index(5) describes. Throws if the bytes don't fit it. */
function pathsOf(index: Buffer, hashSize: number, isWanted: ModeTest): string[] {
  const view = new DataView(index.buffer, index.byteOffset, index.length);
  const isCompressed = view.getUint32(4) === 4;
  const paths: string[] = [];
  // A compressed entry gives only what differs from the path before it.
  const previous = Buffer.alloc(MAX_PATH_BYTES);
  let length = 0;
  let start = HEADER_BYTES;
  for (let left = view.getUint32(8); left > 0; left--) {
    const flags = view.getUint16(start + HASH_OFFSET + hashSize);
    const afterFlags = start + HASH_OFFSET + hashSize + (flags & EXTENDED_FLAG ? 4 : 2);
    const [dropped, nameStart] = isCompressed ? varintAt(index, afterFlags) : [length, afterFlags];
    const kept = Math.max(length - dropped, 0);
    const listed = flags & LENGTH_MASK;
    const nameEnd = listed < LENGTH_MASK ? nameStart + listed - kept : index.indexOf(0, nameStart);
    if (nameEnd < nameStart || index[nameEnd] !== 0) throw new Error("not an index");
    length = kept + nameEnd - nameStart;

    const wanted = isWanted(view.getUint32(start + MODE_OFFSET));
    if (wanted || isCompressed) index.copy(previous, kept, nameStart, nameEnd);
    if (wanted) paths.push(previous.toString("utf8", 0, length));
    // Uncompressed entries are padded to a multiple of eight bytes.
    start = isCompressed ? nameEnd + 1 : start + ((nameEnd - start + 8) & ~7);
  }
  return paths;
}

function varintAt(bytes: Buffer, start: number): [value: number, end: number] {
  let value = -1;
  for (let position = start; ; position++) {
    const byte = bytes.readUInt8(position);
    value = (value + 1) * 128 + (byte & 127);
    if (byte < 128) return [value, position + 1];
  }
}
