import { existsSync, readFileSync, renameSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { extname } from "node:path";
import { storedConversation } from "../../../domain/conversation/fold.js";
import { matchId } from "../../../domain/conversation/ids.js";
import { hasReleased } from "../../../domain/conversation/pruning.js";
import { isObject } from "../../../domain/json.js";
import { fail, ok } from "../../../domain/result.js";
import { SerialQueue } from "../../../domain/serial-queue.js";
import { formatBytes } from "../../../domain/text/amounts.js";
import type {
  ConversationLog,
  ConversationStore,
  OpenFailure,
  StoredConversation,
} from "../../../ports/conversation.js";
import type { Result } from "../../../ports/result.js";
import { writeAtomic } from "../../base/files/atomic-write.js";
import { causeOf, errorCode } from "../../base/files/file-failures.js";
import { continueJournal, readJournal } from "../../base/files/journal.js";
import { takeWriterLock, type WriterLock } from "../../base/files/lock.js";
import { PRIVATE_FILE, parseOwnJson, readOwnFile } from "../../base/files/private-files.js";
import { realPathOf } from "../../base/files/real-path.js";
import { foldJournal, journalLog, storedState } from "./journal-format.js";

type ReadResult = Result<StoredConversation, OpenFailure>;

interface Format {
  read(path: string): ReadResult;
  log(realPath: string, lock: WriterLock): ConversationLog;
}

const MAX_DOCUMENT_BYTES = 256 * 2 ** 20;

const DOCUMENT: Format = { read: readDocument, log: documentLog };
const JOURNAL: Format = {
  read(path) {
    const read = foldJournal((onRecord) => readJournal(path, onRecord));
    return read.ok ? ok(read.value.conversation) : read;
  },
  log: (path, lock) => journalLog(path, continueJournal(path, lock)),
};

/**
 * Keeps one conversation in one file: a JSON document if `path` ends in `.json`, else a journal.
 * The file has one writer, so close its log before calling `create`.
 */
export function singleFileStore(path: string): ConversationStore {
  const format = path.endsWith(".json") ? DOCUMENT : JOURNAL;

  /** Takes the lock for `prepare`, and keeps it only if that succeeds. */
  async function withWriterLock<T extends object>(prepare: (realPath: string) => Result<T, OpenFailure>) {
    let lock: WriterLock | undefined;
    try {
      const realPath = await realPathOf(path);
      const taken = takeWriterLock(realPath);
      if (!taken.ok) return taken;
      lock = taken.value;
      const prepared = prepare(realPath);
      if (!prepared.ok) return prepared;
      const log = { ...format.log(realPath, lock), location: path };
      lock = undefined;
      return ok({ ...prepared.value, log });
    } catch (thrown) {
      return fail<OpenFailure>({ kind: "refused", message: `can't use ${path}: ${causeOf(thrown)}` });
    } finally {
      lock?.release();
    }
  }

  function read(id: string): ReadResult {
    const stored = format.read(path);
    if (!stored.ok) return stored;
    const match = matchId(id, [stored.value.state.id]);
    return match.ok ? stored : match;
  }

  function archive(realPath: string): Result<{ archivedAs?: string }, OpenFailure> {
    const stored = format.read(path);
    if (!stored.ok) return stored.error.kind === "missing" ? ok({}) : stored;
    const archivedAs = archivePathFor(realPath);
    // Moved, not copied, so that a cleared conversation stays cleared even if no record follows.
    renameSync(realPath, archivedAs);
    return ok({ archivedAs });
  }

  return {
    create: () => withWriterLock(archive),
    open: (id) => withWriterLock(() => read(id)),
    openLatest: () => withWriterLock(() => format.read(path)),
    read: async (id) => read(id),
    async list({ folder, limit = 1 } = {}) {
      const stored = format.read(path);
      const summaries = stored.ok ? [stored.value.summary] : [];
      return summaries.filter((summary) => folder === undefined || summary.folder === folder).slice(0, limit);
    },
  };
}

function readDocument(path: string): ReadResult {
  const read = readOwnFile(path, (fd, { size, mtimeMs }) => {
    checkSize(size);
    const text = readFileSync(fd, "utf8");
    if (text.trim() === "") return undefined;
    const document = parseOwnJson(text);
    const { version, ...state } = isObject(document) ? document : {};
    return storedConversation(storedState(version, state), { updatedAt: mtimeMs, bytes: size });
  });
  if (!read.ok) return read;
  return read.value ? ok(read.value) : fail({ kind: "missing", message: `${path} is empty` });
}

/** Replaces the document at the real path `path` after each record, under a lock that the caller hands over. */
function documentLog(path: string, lock: WriterLock): ConversationLog {
  const writes = new SerialQueue();

  async function replace(document: string, archiveFirst: boolean): Promise<Result<void>> {
    const held = lock.confirm();
    if (!held.ok) return held;
    try {
      checkSize(Buffer.byteLength(document));
      if (archiveFirst) await archiveCopy(path);
      await writeAtomic(path, document, PRIVATE_FILE);
      return ok();
    } catch (thrown) {
      return fail(`can't write ${path}: ${causeOf(thrown)}`);
    }
  }

  return {
    append(record, after) {
      // Serialised before it is queued, because the fold goes on to extend `after.messages` in place.
      // What was summarised goes to an archive, since the document is written whole at every step.
      const document = `${JSON.stringify({ version: 1, ...after, summarised: undefined }, null, 2)}\n`;
      const isCompaction = record.type === "rebased" && record.reason === "compaction";
      const losesMessages = isCompaction && (record.changes.messages !== undefined || after.messages.some(hasReleased));
      return writes.run(() => replace(document, losesMessages));
    },
    close: () => writes.run(async () => lock.release()),
  };
}

async function archiveCopy(path: string): Promise<void> {
  try {
    await writeAtomic(archivePathFor(path), await readFile(path), PRIVATE_FILE);
  } catch (thrown) {
    if (errorCode(thrown) !== "ENOENT") throw thrown;
  }
}

function checkSize(bytes: number): void {
  if (bytes > MAX_DOCUMENT_BYTES) throw new Error(`it is larger than ${formatBytes(MAX_DOCUMENT_BYTES)}`);
}

/** A free name beside `path`, such as `chat.2027-01-31T09-30-00.json`. The caller holds the file's lock. */
function archivePathFor(path: string): string {
  const extension = extname(path);
  const time = new Date().toISOString().slice(0, 19).replaceAll(":", "-");
  const stem = `${path.slice(0, path.length - extension.length)}.${time}`;
  let archive = stem + extension;
  for (let copy = 2; existsSync(archive); copy++) archive = `${stem}-${copy}${extension}`;
  return archive;
}
