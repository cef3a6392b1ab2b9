import { closeSync, existsSync, fstatSync, ftruncateSync, openSync, readSync, realpathSync, writeSync } from "node:fs";
import { fail, ok } from "../../../domain/result.js";
import { count, formatBytes } from "../../../domain/text/amounts.js";
import type { OpenFailure } from "../../../ports/conversation.js";
import type { Result } from "../../../ports/result.js";
import { causeOf } from "./file-failures.js";
import { eachLine, MAX_LINE_BYTES, NEWLINE } from "./journal-lines.js";
import { parseOwnJson, readOwnFile } from "./own-file.js";
import { PRIVATE_FILE } from "./private-files.js";
import { takeWriterLock, type WriterLock } from "./writer-lock.js";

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

/** Replays a journal without becoming its writer. An empty file counts as missing. */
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

/** Becomes the writer of a journal, and replays it. The file is untouched until the first append. */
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

/** Whether starting a journal at `path` would spoil something. */
export function isTaken(path: string): boolean {
  if (!existsSync(path)) return false;
  const found = readOwnFile(path, () => {});
  return found.ok || found.error.kind !== "missing";
}

/** Appends to `path`, which need not exist, under a lock that the caller hands over. */
export function continueJournal(path: string, lock: WriterLock): Journal {
  let fd: number | undefined;
  /** Where the last whole line ends. Unknown at first, and after a failure. */
  let end: number | undefined;
  return {
    append(record) {
      const held = lock.confirm();
      if (!held.ok) return held;
      try {
        fd ??= openSync(path, "a+", PRIVATE_FILE);
        const start = end ?? fstatSync(fd).size;
        const torn = end === undefined && endsMidLine(fd, start);
        end = undefined;
        end = start + appendWhole(fd, Buffer.from(`${torn ? "\n" : ""}${lineOf(record)}\n`), start);
        return ok();
      } catch (thrown) {
        return fail(`can't write ${path}: ${causeOf(thrown)}`);
      }
    },
    close() {
      if (fd !== undefined) closeSync(fd);
      fd = undefined;
      lock.release();
    },
  };
}

/** Some readers take U+2028 and U+2029 for line ends. */
function lineOf(record: unknown): string {
  return JSON.stringify(record).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
}

function endsMidLine(fd: number, size: number): boolean {
  const last = Buffer.alloc(1);
  return size > 0 && readSync(fd, last, 0, 1, size - 1) === 1 && last[0] !== NEWLINE;
}

function appendWhole(fd: number, bytes: Buffer, start: number): number {
  if (bytes.length > MAX_LINE_BYTES) throw new Error(`the record is larger than ${formatBytes(MAX_LINE_BYTES)}`);
  try {
    // One call, unless the disk fills up: the write then comes back short, and the next one says why.
    for (let written = 0; written < bytes.length; ) written += writeSync(fd, bytes, written);
    return bytes.length;
  } catch (thrown) {
    ftruncateSync(fd, start);
    throw thrown;
  }
}
