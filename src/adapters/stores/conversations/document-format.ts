import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { storedConversation } from "../../../domain/conversation/stored-conversation.js";
import { isObject } from "../../../domain/json.js";
import { fail, ok } from "../../../domain/result.js";
import { SerialQueue } from "../../../domain/serial-queue.js";
import { formatBytes } from "../../../domain/text/amounts.js";
import type { ConversationLog, OpenFailure, StoredConversation } from "../../../ports/conversation.js";
import type { Result } from "../../../ports/result.js";
import { writeAtomic } from "../../base/files/atomic-write.js";
import { causeOf, errorCode } from "../../base/files/file-failures.js";
import type { WriterLock } from "../../base/files/lock.js";
import { PRIVATE_FILE, parseOwnJson, readOwnFile } from "../../base/files/private-files.js";
import { archivePathFor } from "./archive.js";
import { storedState } from "./shapes.js";

const MAX_DOCUMENT_BYTES = 256 * 2 ** 20;

export function readDocument(path: string): Result<StoredConversation, OpenFailure> {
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
export function documentLog(path: string, lock: WriterLock): ConversationLog {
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
      // Now, not when its turn comes: the fold goes on to extend `after.messages` in place.
      const document = `${JSON.stringify({ version: 1, ...after }, null, 2)}\n`;
      return writes.run(() => replace(document, record.type === "rebased" && record.reason === "compaction"));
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
