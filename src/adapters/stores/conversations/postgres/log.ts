import { requestOf } from "../../../../domain/conversation/history.js";
import { isSmallTalk, titleOf } from "../../../../domain/conversation/title.js";
import { fail, ok } from "../../../../domain/result.js";
import { SerialQueue } from "../../../../domain/serial-queue.js";
import type { ConversationLog, ConversationRecord } from "../../../../ports/conversation.js";
import type { Result } from "../../../../ports/result.js";
import { explain } from "./failures.js";
import type { Lease } from "./leases.js";
import type { Scope } from "./tables.js";

/** A failed append halts a run, so it waits long enough for a server to restart. */
const PATIENT = { retryMs: 10_000 };
const LOST = "another writer has taken it over, or it was deleted; open it again to go on from what is stored";

export class PostgresLog implements ConversationLog {
  readonly #scope: Scope;
  readonly #lease: Lease;
  readonly #release: () => Promise<void>;
  readonly #writes = new SerialQueue();
  /** The records that are known to be stored. One more may be, if an append has failed. */
  #length: number;
  #closed = false;

  constructor(scope: Scope, lease: Lease, release: () => Promise<void>) {
    this.#scope = scope;
    this.#lease = lease;
    this.#release = release;
    this.#length = lease.length;
  }

  append(record: ConversationRecord): Promise<Result<void>> {
    return this.#writes.run(async () => {
      const stored = await this.#store(record).catch((thrown) => fail(explain(thrown)));
      return stored.ok ? stored : fail(`can't write conversation ${this.#lease.id}: ${stored.error}`);
    });
  }

  close(): Promise<void> {
    return this.#writes.run(async () => {
      if (this.#closed) return;
      this.#closed = true;
      await this.#release();
    });
  }

  async #store(record: ConversationRecord): Promise<Result<void>> {
    if (this.#closed) return fail("it has been closed");
    const json = JSON.stringify(record);
    const outcome = (await this.#insert(record, json)) ? "stored" : await this.#whyNotInserted(json);
    if (outcome === "lost") return fail(LOST);
    this.#length += 1;
    return outcome === "stored" ? ok() : this.#store(record);
  }

  /** The update locks the row that a takeover must change, and nothing is inserted unless it matches. */
  async #insert(record: ConversationRecord, json: string): Promise<boolean> {
    const { database, tables } = this.#scope;
    const { folder, title, latest } = headingOf(record);
    const rows = await database.query(
      `WITH fenced AS (
         UPDATE ${tables.conversations}
         SET length = $4, bytes = bytes + octet_length($5::text), updated_at = clock_timestamp(),
           folder = coalesce($6, folder), title = coalesce($7, title), latest = coalesce($8, latest)
         WHERE namespace = $1 AND id = $2 AND writer = $3 AND length = $4::integer - 1
         RETURNING namespace, id, length, writer
       )
       INSERT INTO ${tables.records} (namespace, id, position, writer, record)
       SELECT namespace, id, length, writer, $5 FROM fenced
       RETURNING position`,
      [...this.#nextPlace(), json, JSON.stringify(folder), JSON.stringify(title), JSON.stringify(latest)],
      PATIENT,
    );
    return rows.length > 0;
  }

  /** A try whose answer was lost may have filled the place, with this record or with one that the caller gave up. */
  async #whyNotInserted(json: string): Promise<"stored" | "filled" | "lost"> {
    const { database, tables } = this.#scope;
    const [row] = await database.query<{ same: boolean }>(
      `SELECT record = $5 AS same FROM ${tables.records}
       WHERE namespace = $1 AND id = $2 AND writer = $3 AND position = $4`,
      [...this.#nextPlace(), json],
      PATIENT,
    );
    if (!row) return "lost";
    return row.same ? "stored" : "filled";
  }

  #nextPlace(): unknown[] {
    return [this.#scope.namespace, this.#lease.id, this.#lease.writer, this.#length + 1];
  }
}

/** What the record changes in a listing. */
function headingOf(record: ConversationRecord): { folder?: string; title?: string; latest?: string } {
  if (record.type === "began") return { folder: record.state.folder, title: record.state.title };
  if (record.type !== "user") return {};
  const topic = titleOf(requestOf(record.message));
  return isSmallTalk(topic) ? {} : { latest: topic };
}
