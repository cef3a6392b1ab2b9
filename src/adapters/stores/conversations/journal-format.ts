import { applyRecord, type FoldedState, storedConversation } from "../../../domain/conversation/fold.js";
import { requestOf } from "../../../domain/conversation/history.js";
import { isSmallTalk, titleOf } from "../../../domain/conversation/title.js";
import { isObject, parseObject } from "../../../domain/json.js";
import { ok } from "../../../domain/result.js";
import type {
  ConversationLog,
  ConversationRecord,
  ConversationState,
  OpenFailure,
  StoredConversation,
} from "../../../ports/conversation.js";
import type { Result } from "../../../ports/result.js";
import { type Journal, type JournalReading, type RecordListener, textBetween } from "../../base/files/journal.js";
import { parseOwnJson, readOwnFile } from "../../base/files/private-files.js";
import { isLaterRecord, isState } from "./conversation.schema.js";

type Heading = Pick<ConversationState, "folder" | "title">;

const STRING = String.raw`"(?:[^"\\\n]|\\.)*"`;
const HEADING = new RegExp(
  String.raw`^\uFEFF?\{"version":1,"type":"began","state":\{"id":${STRING},"folder":(${STRING}),"title":(${STRING}),`,
);
/** The second try is for a very long folder or title, or a first line that another program has reformatted. */
const HEADING_BYTES = [1024, 2 ** 20];
/** The second try is for a last turn with much tool output. */
const ENDING_BYTES = [2 ** 14, 2 ** 18];

export function journalLog(location: string, journal: Journal): ConversationLog {
  return {
    location,
    append: async (record) => journal.append(encode(record)),
    close: async () => journal.close(),
  };
}

/** Folds the records that `replay` streams. `id` overrides the stored one, for a file that was copied or renamed. */
export function foldJournal<Reading extends JournalReading>(
  replay: (onRecord: RecordListener) => Result<Reading, OpenFailure>,
  id?: string,
): Result<{ readonly conversation: StoredConversation; readonly reading: Reading }, OpenFailure> {
  let state: FoldedState | undefined;
  const reading = replay((value) => {
    state = applyRecord(state, state ? decodeLater(value) : decodeFirst(value));
  });
  if (!reading.ok) return reading;
  // A journal whose first line yields no record is refused, so there is a state.
  const folded = state as FoldedState;
  const conversation = storedConversation({ ...folded, id: id ?? folded.id }, reading.value);
  return ok({ conversation, reading: reading.value });
}

/** Strips a compaction record of its new messages, so that folding it keeps the earlier ones. */
export function withoutMessageChanges(value: unknown): unknown {
  if (!isObject(value) || value.type !== "rebased" || !isObject(value.changes)) return value;
  const { messages: _, pruned: _pruned, clipped: _clipped, ...changes } = value.changes;
  return { ...value, changes };
}

/** What a listing shows, from the start of the file alone. */
export function readHeading(path: string): Result<Heading, OpenFailure> {
  return readOwnFile(path, (fd, { size }) => {
    let start = "";
    for (const bytes of HEADING_BYTES) {
      start = textBetween(fd, 0, Math.min(size, bytes)) ?? "";
      const [, folder, title] = HEADING.exec(start) ?? [];
      if (folder && title) return { folder: JSON.parse(folder), title: JSON.parse(title) };
    }
    return decodeFirst(parseOwnJson(start.split("\n", 1).join(""))).state;
  });
}

/** The topic of the last prompt that has one, from the end of the file alone. */
export function readLatestTopic(path: string): string | undefined {
  const found = readOwnFile(path, (fd, { size }) => {
    for (const bytes of ENDING_BYTES) {
      const lines = textBetween(fd, Math.max(size - bytes, 0), size)?.split("\n") ?? [];
      const topic = lines.map(topicOf).findLast((title) => !isSmallTalk(title));
      if (topic || size <= bytes) return topic;
    }
    return undefined;
  });
  return found.ok ? found.value : undefined;
}

function topicOf(line: string): string {
  const record = line.startsWith('{"type":"user"') ? parseObject(line) : undefined;
  return isLaterRecord(record) && record.type === "user" ? titleOf(requestOf(record.message)) : "";
}

/** The state that a file of the given version holds. Throws the reason if this program can't use it. */
export function storedState(version: unknown, value: unknown): ConversationState {
  if (typeof version === "number" && version > 1) {
    throw new Error(`it has format version ${version}; if it is a conversation, upgrade indusagi-agent to read it`);
  }
  if (version !== 1 || !isState(value)) throw new Error("it is not a conversation; move it away or name another file");
  return value;
}

function encode(record: ConversationRecord): unknown {
  if (record.type === "began") {
    // What a listing needs goes first, ahead of the system prompt and a fork's messages.
    const { id, folder, title, ...rest } = record.state;
    return { version: record.version, type: record.type, state: { id, folder, title, ...rest } };
  }
  return record;
}

function decodeFirst(value: unknown): ConversationRecord & { type: "began" } {
  const { version, type, state } = isObject(value) ? value : {};
  return { version: 1, type: "began", state: storedState(version, type === "began" ? state : undefined) };
}

function decodeLater(value: unknown): ConversationRecord {
  if (!isLaterRecord(value)) throw new Error("not a conversation record");
  return value;
}
