import { applyRecord, type FoldedState, storedConversation } from "../../../../domain/conversation/fold.js";
import { noSuchId } from "../../../../domain/conversation/ids.js";
import { parseObject } from "../../../../domain/json.js";
import { fail, ok } from "../../../../domain/result.js";
import type { ConversationState, OpenFailure, StoredConversation } from "../../../../ports/conversation.js";
import type { Result } from "../../../../ports/result.js";
import { isLaterRecord, isState } from "../conversation.schema.js";
import { SIZE_AND_AGE, type SizeAndAge, sizeAndAgeOf } from "./listing.js";
import { type Reading, RecentReadings } from "./recent-readings.js";
import type { Scope } from "./tables.js";

interface RecordRow {
  readonly position: number;
  readonly writer: string;
  readonly record: string;
}

/** A conversation with nothing new gives one row, without a record. */
type Row = SizeAndAge & (RecordRow | { readonly position: null });

/** Folds conversations. It remembers the last few, so that reading one again fetches only its new records. */
export class Reader {
  readonly #scope: Scope;
  readonly #recent = new RecentReadings();

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  async read(id: string): Promise<Result<StoredConversation, OpenFailure>> {
    const known = this.#recent.get(id);
    const rows = await this.#rowsAfter(id, known);
    if (!rows[0]) return fail(noSuchId(id));
    const records = rows.filter((row) => row.position !== null);
    const start = known && records[0]?.position !== 1 ? ok(known) : begin(records.shift());
    if (!start.ok) return fail({ kind: "refused", message: `can't read conversation ${id}: ${start.error}` });

    const reading = advance(start.value, records);
    const { updatedAt, bytes } = sizeAndAgeOf(rows[0]);
    this.#recent.set(id, reading, bytes);
    const state = { ...reading.state, id, messages: [...reading.state.messages] };
    return ok(storedConversation(state, { updatedAt, bytes, warnings: [...reading.warnings] }));
  }

  /** Gives every record if the last known one is gone, as after a restore from a backup or the reuse of an id. */
  #rowsAfter(id: string, known: Reading | undefined): Promise<Row[]> {
    const { database, tables, namespace } = this.#scope;
    return database.query<Row>(
      `SELECT ${SIZE_AND_AGE}, r.position, r.writer, r.record
       FROM ${tables.conversations} c
       LEFT JOIN ${tables.records} r ON r.namespace = $1 AND r.id = $2 AND r.position > coalesce(
         (SELECT position FROM ${tables.records} WHERE namespace = $1 AND id = $2 AND position = $3 AND writer = $4), 0
       )
       WHERE c.namespace = $1 AND c.id = $2 AND c.length > 0
       ORDER BY r.position`,
      [namespace, id, known?.position, known?.writer],
    );
  }
}

function begin(row: RecordRow | undefined): Result<Reading> {
  const { version, type, state } = parseObject(row?.record ?? "") ?? {};
  if (typeof version === "number" && version > 1) {
    return fail(`it has format version ${version}; upgrade indusagi-agent to read it`);
  }
  if (!row || version !== 1 || type !== "began" || !isState(state)) {
    return fail("its first record is damaged; restore it from a backup, or delete the conversation");
  }
  return ok({ state, warnings: [], position: row.position, writer: row.writer });
}

/** Leaves `from` as it is, since reads that overlap share it. */
function advance(from: Reading, rows: readonly RecordRow[]): Reading {
  const last = rows.at(-1);
  if (!last) return from;
  let state = foldable(from.state);
  const warnings = [...from.warnings];
  for (const row of rows) {
    const record = parseObject(row.record);
    if (isLaterRecord(record)) state = applyRecord(state, record);
    else warnings.push(`record ${row.position} of conversation ${state.id} is damaged, and was skipped`);
  }
  return { state, warnings, position: last.position, writer: last.writer };
}

function foldable(state: ConversationState): FoldedState {
  return { ...state, messages: [...state.messages] };
}
