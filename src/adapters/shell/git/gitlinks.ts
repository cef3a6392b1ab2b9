import { join } from "node:path";
import { tryOr } from "../../base/files/file-failures.js";
import { readEntry, statsOf } from "./disk-entry.js";

interface IndexEntry {
  readonly isGitlink: boolean;
  readonly path: string;
}

const GITLINK_MODE = Buffer.from([0, 0, 0xe0, 0]);
const HEADER_BYTES = 12;
const MODE_OFFSET = 24;
const HASH_OFFSET = 40;
/** SHA-1 and SHA-256. An index doesn't say which it has, but only one of them reads to the end. */
const HASH_SIZES = [20, 32];
const EXTENDED_FLAG = 0x4000;
const LENGTH_MASK = 0xfff;
const MAX_INDEX_BYTES = 2 ** 30;

/**
 * The paths that a git folder's index holds as repositories. `git status` enters each, and obeys its configuration,
 * whether or not `.gitmodules` names it. `names` are the folder's entries.
 */
export function gitlinksIn(folder: string, names: readonly string[]): string[] {
  const files = names.filter((name) => name === "index" || name.startsWith("sharedindex."));
  const indexes = files.flatMap((name) => {
    const entry = readEntry(join(folder, name), statsOf(join(folder, name)), MAX_INDEX_BYTES);
    return entry.kind === "file" ? [entry.bytes] : [];
  });
  if (!indexes.some((bytes) => bytes.includes(GITLINK_MODE))) return [];

  const entries = indexes.flatMap((bytes) => HASH_SIZES.flatMap((size) => tryOr([], () => entriesOf(bytes, size))));
  const gitlinks = entries.filter(({ isGitlink }) => isGitlink);
  // In a split index, an entry with no path stands for one of the shared index.
  const candidates = gitlinks.some(({ path }) => path === "") ? entries : gitlinks;
  return candidates.flatMap(({ path }) => (path ? Buffer.from(path, "latin1").toString() : []));
}

/** Reads versions 2 to 4 of the format that gitformat-index(5) describes. Throws if the bytes don't fit it. */
function entriesOf(index: Buffer, hashSize: number): IndexEntry[] {
  const isCompressed = index.readUInt32BE(4) === 4;
  const entries: IndexEntry[] = [];
  let start = HEADER_BYTES;
  let path = "";
  for (let left = index.readUInt32BE(8); left > 0; left--) {
    const flags = index.readUInt16BE(start + HASH_OFFSET + hashSize);
    const afterFlags = start + HASH_OFFSET + hashSize + (flags & EXTENDED_FLAG ? 4 : 2);
    const [dropped, nameStart] = isCompressed ? varintAt(index, afterFlags) : [path.length, afterFlags];
    const nameEnd = index.indexOf(0, nameStart);
    path = path.slice(0, Math.max(path.length - dropped, 0)) + index.toString("latin1", nameStart, nameEnd);
    if (nameEnd < 0 || Math.min(path.length, LENGTH_MASK) !== (flags & LENGTH_MASK)) throw new Error("not an index");

    entries.push({ isGitlink: index.readUInt32BE(start + MODE_OFFSET) === GITLINK_MODE.readUInt32BE(), path });
    // Uncompressed entries are padded to a multiple of eight bytes.
    start = isCompressed ? nameEnd + 1 : start + ((nameEnd - start + 8) & ~7);
  }
  return entries;
}

function varintAt(bytes: Buffer, start: number): [value: number, end: number] {
  let value = -1;
  for (let position = start; ; position++) {
    const byte = bytes.readUInt8(position);
    value = (value + 1) * 128 + (byte & 127);
    if (byte < 128) return [value, position + 1];
  }
}
