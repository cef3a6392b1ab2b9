import { closeSync, existsSync, fstatSync, ftruncateSync, openSync, readSync, realpathSync, writeSync } from "node:fs";
import { parseObject } from "../../../domain/json.js";
import { fail, ok } from "../../../domain/result.js";
import { count, formatBytes } from "../../../domain/text/amounts.js";
import type { OpenFailure } from "../../../ports/conversation.js";
import type { Result } from "../../../ports/result.js";
import { causeOf } from "./file-failures.js";
import { takeWriterLock, type WriterLock } from "./lock.js";
import { PRIVATE_FILE, parseOwnJson, readOwnFile } from "./private-files.js";

/** The one writer of an append-only file that holds a JSON value on each line. */
export interface Journal {
  /** Once this succeeds, the record survives the process. If it fails, the file is as it was. */
  append(record: unknown): Result<void>;
  close(): void;
}

export interface JournalReading {
  readonly warnings: readonly string[];
  readonly bytes: number;
  readonly updatedAt: number;
}

/** Throw to reject a record. That refuses the file if the record is its first, and else skips the line. */
export type RecordListener = (record: unknown) => void;

const LINES_NAMED = 5;
const MAX_LINE_BYTES = 256 * 2 ** 20;
const NEWLINE = 0x0a;
const CHUNK_BYTES = 256 * 1024;

/** Replays a journal without locking it. An empty file counts as missing. */
export function readJournal(path: string, onRecord: RecordListener): Result<JournalReading, OpenFailure> {
  return readOwnFile(path, (fd, { size, mtimeMs }) => {
    const named: number[] = [];
    let skipped = 0;
    let line = 0;
    eachLine(fd, size, (text) => {
      if (++line > 1 && text?.trim() === "") return;
      try {
        onRecord(parseOwnJson(text ?? ""));
      } catch (thrown) {
        if (line === 1) throw thrown;
        if (++skipped <= LINES_NAMED) named.push(line);
      }
    });
    const where = `line ${named.join(", ")}${skipped > LINES_NAMED ? ", ..." : ""}`;
    const warnings = skipped > 0 ? [`skipped ${count(skipped, "damaged line")} of ${path} (${where})`] : [];
    return { warnings, bytes: size, updatedAt: mtimeMs };
  });
}

/** The objects in a journal, without its damaged lines. Empty if the file can't be read. */
export function readRecords(path: string): unknown[] {
  const records: unknown[] = [];
  readOwnFile(path, (fd, { size }) =>
    eachLine(fd, size, (text) => {
      const record = text && parseObject(text);
      if (record) records.push(record);
    }),
  );
  return records;
}

/** Locks a journal and replays it. The file is untouched until the first append. */
export function openJournal(path: string, onRecord: RecordListener): Result<Journal & JournalReading, OpenFailure> {
  const real = readOwnFile(path, () => realpathSync.native(path));
  if (!real.ok) return real;
  const lock = takeWriterLock(real.value);
  if (!lock.ok) return lock;
  const reading = readJournal(path, onRecord);
  if (reading.ok) return ok({ ...reading.value, ...continueJournal(real.value, lock.value) });
  lock.value.release();
  return reading;
}

/** A new journal. It does no I/O before the first append, which fails if the file already holds something. */
export function createJournal(path: string): Journal {
  let journal: Journal | undefined;
  let closed = false;
  return {
    append(record) {
      if (!journal) {
        if (closed) return fail(`can't write ${path}: it has been closed`);
        const lock = takeWriterLock(path);
        if (!lock.ok) return fail(lock.error.message);
        if (isTaken(path)) {
          lock.value.release();
          return fail(`can't start ${path}: it already exists`);
        }
        journal = continueJournal(path, lock.value);
      }
      return journal.append(record);
    },
    close() {
      closed = true;
      journal?.close();
    },
  };
}

/** Whether `path` holds anything but an empty file. */
export function isTaken(path: string): boolean {
  if (!existsSync(path)) return false;
  const found = readOwnFile(path, () => {});
  return found.ok || found.error.kind !== "missing";
}

/** Appends to `path`, which need not exist, under a lock that the caller hands over. */
export function continueJournal(path: string, lock: WriterLock): Journal {
  let file: JournalFile | undefined;
  return {
    append(record) {
      const held = lock.confirm();
      if (!held.ok) return held;
      try {
        file ??= new JournalFile(path);
        return ok(file.append(record));
      } catch (thrown) {
        return fail(`can't write ${path}: ${causeOf(thrown)}`);
      }
    },
    close() {
      file?.close();
      file = undefined;
      lock.release();
    },
  };
}

/** A journal's file, open for appending. It takes no lock, and throws on failure. */
export class JournalFile {
  readonly #fd: number;
  /** False at first and after a failure, when the last line may be incomplete. */
  #atLineStart = false;

  constructor(path: string) {
    this.#fd = openSync(path, "a+", PRIVATE_FILE);
  }

  append(record: unknown): void {
    const torn = !this.#atLineStart && endsMidLine(this.#fd);
    this.#atLineStart = false;
    appendWhole(this.#fd, Buffer.from(`${torn ? "\n" : ""}${lineOf(record)}\n`));
    this.#atLineStart = true;
  }

  /** Appends a blank line, and returns its time by the file system's clock, which lags the system's. */
  heartbeat(): number {
    writeSync(this.#fd, "\n");
    return fstatSync(this.#fd).mtimeMs;
  }

  close(): void {
    closeSync(this.#fd);
  }
}

/** Some readers take U+2028 and U+2029 for line ends. */
function lineOf(record: unknown): string {
  return JSON.stringify(record).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
}

function endsMidLine(fd: number): boolean {
  const { size } = fstatSync(fd);
  const last = Buffer.alloc(1);
  return size > 0 && readSync(fd, last, 0, 1, size - 1) === 1 && last[0] !== NEWLINE;
}

function appendWhole(fd: number, bytes: Buffer): void {
  if (bytes.length > MAX_LINE_BYTES) throw new Error(`the record is larger than ${formatBytes(MAX_LINE_BYTES)}`);
  let written = 0;
  try {
    // One call, unless the disk fills up: the write then comes back short, and the next one says why.
    while (written < bytes.length) written += writeSync(fd, bytes, written);
  } catch (thrown) {
    ftruncateSync(fd, fstatSync(fd).size - written);
    throw thrown;
  }
}

/**
 * Splits on LF alone, holding one chunk and one line at a time. A line over the limit is reported without its text.
 * If that is the first line, the file is no journal, and the rest is not read.
 */
function eachLine(fd: number, size: number, onLine: (text: string | undefined) => void): void {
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
