import { readFileSync, statSync } from "node:fs";
import { inflateRawSync } from "node:zlib";
import { tryOr } from "../base/files/file-failures.js";

const MAX_ARCHIVE_BYTES = 64 * 2 ** 20;
const MAX_ENTRY_BYTES = 2 ** 20;
/** Offsets in an entry's record in the central directory, and in the header before its data. */
const RECORD = { method: 10, size: 20, header: 42, name: 46 };
const HEADER = { nameLength: 26, extraLength: 28, name: 30 };
const STORED = 0;

/** One small file of a zip archive, with a character for each byte. Empty if it is missing or damaged. */
export function readZipEntry(path: string, name: string): string {
  return tryOr("", () => {
    const stats = statSync(path);
    if (!stats.isFile() || stats.size > MAX_ARCHIVE_BYTES) return "";
    const zip = readFileSync(path);
    // The central directory comes last.
    const record = zip.lastIndexOf(name) - RECORD.name;
    if (record < 0) return "";
    const header = zip.readUInt32LE(record + RECORD.header);
    const lengths = zip.readUInt16LE(header + HEADER.nameLength) + zip.readUInt16LE(header + HEADER.extraLength);
    const start = header + HEADER.name + lengths;
    const data = zip.subarray(start, start + zip.readUInt32LE(record + RECORD.size));
    const isStored = zip.readUInt16LE(record + RECORD.method) === STORED;
    return (isStored ? data : inflateRawSync(data, { maxOutputLength: MAX_ENTRY_BYTES })).toString("latin1");
  });
}
