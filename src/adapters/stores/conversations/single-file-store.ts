import { renameSync } from "node:fs";
import { matchId } from "../../../domain/conversation/ids.js";
import { fail, ok } from "../../../domain/result.js";
import type {
  ConversationLog,
  ConversationStore,
  OpenFailure,
  StoredConversation,
} from "../../../ports/conversation.js";
import type { Result } from "../../../ports/result.js";
import { causeOf } from "../../base/files/file-failures.js";
import { continueJournal, readJournal } from "../../base/files/journal.js";
import { takeWriterLock, type WriterLock } from "../../base/files/lock.js";
import { realPathOf } from "../../base/files/real-path.js";
import { archivePathFor } from "./archive.js";
import { documentLog, readDocument } from "./document-format.js";
import { foldJournal, journalLog } from "./journal-format.js";

type Reading = Result<StoredConversation, OpenFailure>;

interface Format {
  read(path: string): Reading;
  log(realPath: string, lock: WriterLock): ConversationLog;
}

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
  async function asWriter<T extends object>(prepare: (realPath: string) => Result<T, OpenFailure>) {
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

  function read(id: string): Reading {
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
    create: () => asWriter(archive),
    open: (id) => asWriter(() => read(id)),
    openLatest: () => asWriter(() => format.read(path)),
    read: async (id) => read(id),
    async list({ folder, limit = 1 } = {}) {
      const stored = format.read(path);
      const summaries = stored.ok ? [stored.value.summary] : [];
      return summaries.filter((summary) => folder === undefined || summary.folder === folder).slice(0, limit);
    },
  };
}
