import { randomUUID } from "node:crypto";
import { noSuchId } from "../../../../domain/conversation/ids.js";
import { fail, ok } from "../../../../domain/result.js";
import type { OpenFailure } from "../../../../ports/conversation.js";
import type { Result } from "../../../../ports/result.js";
import type { Scope } from "./tables.js";

/** The right to write one conversation, for as long as its row names `writer`. */
export interface Lease {
  readonly id: string;
  readonly writer: string;
  /** How many records there were when it was taken. */
  readonly length: number;
}

const RENEWALS_PER_LEASE = 5;
/** These read the parameters that `#take` passes. Only the server's clock is used. */
const EXPIRY = "clock_timestamp() + $4 * interval '1 millisecond'";
const IS_FREE = "(c.writer IS NULL OR c.writer = $3 OR c.held_until < clock_timestamp())";

/**
 * Takes, renews and releases a store's leases. They are columns of a row, so they need no connection of their own.
 * Running out only lets another writer in: a lease that nobody took can still be used and renewed.
 */
export class Leases {
  readonly #scope: Scope;
  readonly #leaseMs: number;
  readonly #held = new Set<Lease>();
  #renewal: NodeJS.Timeout | undefined;

  constructor(scope: Scope, leaseMs: number) {
    this.#scope = scope;
    this.#leaseMs = leaseMs;
  }

  /** Reserves an id that has no records. */
  async takeNew(id: string): Promise<Result<Lease, OpenFailure>> {
    const lease = await this.#take(
      id,
      `INSERT INTO ${this.#scope.tables.conversations} AS c (namespace, id, writer, held_until)
       VALUES ($1, $2, $3, ${EXPIRY})
       ON CONFLICT (namespace, id) DO UPDATE SET writer = $3, held_until = ${EXPIRY}
       WHERE c.length = 0 AND ${IS_FREE}
       RETURNING length`,
    );
    if (lease) return ok(lease);
    const row = await this.#look(id);
    return fail(row?.length ? { kind: "refused", message: `conversation ${id} already exists` } : this.#inUse(id));
  }

  async takeExisting(id: string): Promise<Result<Lease, OpenFailure>> {
    const lease = await this.#take(
      id,
      `UPDATE ${this.#scope.tables.conversations} AS c SET writer = $3, held_until = ${EXPIRY}
       WHERE namespace = $1 AND id = $2 AND length > 0 AND ${IS_FREE}
       RETURNING length`,
    );
    if (lease) return ok(lease);
    const row = await this.#look(id);
    return fail(row?.length || row?.held ? this.#inUse(id) : noSuchId(id));
  }

  /** Never rejects: a lease that can't be released runs out. */
  async release(lease: Lease): Promise<void> {
    const { database, tables, namespace } = this.#scope;
    this.#held.delete(lease);
    const mine = "namespace = $1 AND id = $2 AND writer = $3";
    const statement = `
      WITH unused AS (DELETE FROM ${tables.conversations} WHERE ${mine} AND length = 0)
      UPDATE ${tables.conversations} SET writer = NULL, held_until = NULL WHERE ${mine} AND length > 0`;
    await database.query(statement, [namespace, lease.id, lease.writer], { timeoutMs: this.#leaseMs }).catch(() => {});
  }

  async #take(id: string, statement: string): Promise<Lease | undefined> {
    const { database, namespace } = this.#scope;
    const writer = randomUUID();
    const [row] = await database.query<{ length: number }>(statement, [namespace, id, writer, this.#leaseMs]);
    if (!row) return undefined;
    const lease = { id, writer, length: row.length };
    this.#held.add(lease);
    this.#renewSoon();
    return lease;
  }

  async #look(id: string) {
    const { database, tables, namespace } = this.#scope;
    const [row] = await database.query<{ length: number; held: boolean | null }>(
      `SELECT length, held_until >= clock_timestamp() AS held FROM ${tables.conversations}
       WHERE namespace = $1 AND id = $2`,
      [namespace, id],
    );
    return row;
  }

  #inUse(id: string): OpenFailure {
    const remedy = `try again when that one closes it, or ${this.#leaseMs / 1000} s after its process dies`;
    return { kind: "held", message: `conversation ${id} is in use by another writer; ${remedy}` };
  }

  #renewSoon(): void {
    if (this.#renewal || this.#held.size === 0) return;
    this.#renewal = setTimeout(async () => {
      // The next renewal makes up for one that fails.
      if (this.#held.size > 0) await this.#renew().catch(() => {});
      this.#renewal = undefined;
      this.#renewSoon();
    }, this.#leaseMs / RENEWALS_PER_LEASE).unref();
  }

  /** The timeout leaves time to try another connection before the leases run out. */
  async #renew(): Promise<void> {
    const { database, tables, namespace } = this.#scope;
    const held = [...this.#held];
    await database.query(
      `UPDATE ${tables.conversations} SET held_until = ${EXPIRY}
       WHERE namespace = $1 AND id = ANY ($2) AND writer = ANY ($3)`,
      [namespace, held.map(({ id }) => id), held.map(({ writer }) => writer), this.#leaseMs],
      { retryMs: 0, timeoutMs: this.#leaseMs / 2 },
    );
  }
}
