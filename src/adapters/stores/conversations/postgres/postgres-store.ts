import { checkNewId, isId, noneInFolder, noSuchId } from "../../../../domain/conversation/ids.js";
import { fail, ok } from "../../../../domain/result.js";
import type { ConversationLog, ConversationStore, OpenFailure } from "../../../../ports/conversation.js";
import type { Result } from "../../../../ports/result.js";
import { Database } from "./database.js";
import { explain } from "./failures.js";
import { type Lease, Leases } from "./leases.js";
import { listConversations } from "./listing.js";
import { PostgresLog } from "./log.js";
import { checkedOptions, type PostgresStoreOptions } from "./options.js";
import { type PostgresPool, poolHandle } from "./pool.js";
import { Reader } from "./reader.js";
import { prepareTables, tablesOf } from "./tables.js";

export interface PostgresStore extends ConversationStore {
  /** Finishes what is under way and releases every conversation. It ends the pool only if the store made it. */
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

/**
 * Keeps conversations in Postgres, with one writer for each across processes. It connects, and creates its tables,
 * on first use. An id must be given whole. If the database fails, `list` rejects and the others give `refused`.
 */
export function postgresStore(poolOrUrl: PostgresPool | string, options: PostgresStoreOptions = {}): PostgresStore {
  const { namespace, tablePrefix, leaseMs } = checkedOptions(options);
  const pool = poolHandle(poolOrUrl);
  const scope = { database: new Database(pool), tables: tablesOf(tablePrefix), namespace };
  const leases = new Leases(scope, leaseMs);
  const reader = new Reader(scope);
  const logs = new Set<ConversationLog>();
  const underWay = new Set<Promise<unknown>>();
  let prepared: Promise<void> | undefined;
  let closing: Promise<void> | undefined;

  /** Calls that overlap share one check, and a check that fails is made again. */
  function prepare(): Promise<void> {
    prepared ??= prepareTables(scope).catch((thrown) => {
      prepared = undefined;
      throw thrown;
    });
    return prepared;
  }

  async function attempt<T>(what: string, work: () => Promise<Result<T, OpenFailure>>) {
    const refused = (why: string) => fail<OpenFailure>({ kind: "refused", message: `can't ${what}: ${why}` });
    if (closing) return refused("the store has been closed");
    const outcome = prepare()
      .then(work)
      .catch((thrown) => refused(explain(thrown)));
    underWay.add(outcome);
    return outcome.finally(() => underWay.delete(outcome));
  }

  function logOf(lease: Lease): ConversationLog {
    const log = new PostgresLog(scope, lease, async () => {
      await leases.release(lease);
      logs.delete(log);
    });
    logs.add(log);
    return log;
  }

  // A writer checks the tables again, since a newer program may have upgraded them meanwhile.
  async function create(id: string) {
    await prepareTables(scope);
    const lease = await leases.takeNew(id);
    return lease.ok ? ok({ log: logOf(lease.value) }) : lease;
  }

  async function open(id: string) {
    await prepareTables(scope);
    // The lease comes first, so that no record can arrive after the reading.
    const lease = await leases.takeExisting(id);
    if (!lease.ok) return lease;
    const log = logOf(lease.value);
    const stored = await reader.read(id).catch(async (thrown) => {
      await log.close();
      throw thrown;
    });
    if (stored.ok) return ok({ ...stored.value, log });
    await log.close();
    return stored;
  }

  async function shutDown(): Promise<void> {
    await Promise.all(underWay);
    await Promise.all([...logs].map((log) => log.close()));
    await pool.close();
  }

  function close(): Promise<void> {
    closing ??= shutDown();
    return closing;
  }

  return {
    async create(id) {
      const valid = checkNewId(id, () => false);
      return valid.ok ? attempt(`create conversation ${id}`, () => create(id)) : valid;
    },

    async open(id) {
      return isId(id) ? attempt(`open conversation ${id}`, () => open(id)) : fail(noSuchId(id));
    },

    async read(id) {
      return isId(id) ? attempt(`read conversation ${id}`, () => reader.read(id)) : fail(noSuchId(id));
    },

    async list(filter) {
      const listed = await attempt("list conversations", async () => ok(await listConversations(scope, filter)));
      if (!listed.ok) throw new Error(listed.error.message, { cause: listed.error });
      return listed.value;
    },

    openLatest(folder) {
      return attempt("open the latest conversation", async () => {
        const [latest] = await listConversations(scope, { folder, limit: 1 });
        return latest ? open(latest.id) : fail(noneInFolder(folder));
      });
    },

    close,
    [Symbol.asyncDispose]: close,
  };
}
