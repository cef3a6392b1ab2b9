import { messageOf } from "../../../../domain/result.js";

/** The part of a `pg.Pool` that the store uses. */
export interface PostgresPool {
  query(query: { text: string; values?: unknown[]; query_timeout?: number }): Promise<{ rows: unknown[] }>;
  on(event: "error", listener: (error: Error) => void): unknown;
  off(event: "error", listener: (error: Error) => void): unknown;
}

export interface PoolHandle {
  get(): Promise<PostgresPool>;
  /** Ends the pool, unless it is the caller's. */
  close(): Promise<void>;
}

const CONNECT_MS = 10_000;
/** An "@" or "#" after the host means that a password wasn't encoded, and errors would quote its pieces as names. */
const POSTGRES_URL = /^postgres(ql)?:\/\/[^/?#]*([/?][^@#]*)?$/;

export function poolHandle(poolOrUrl: PostgresPool | string): PoolHandle {
  if (typeof poolOrUrl === "string") return ownPool(poolOrUrl);
  if (typeof poolOrUrl?.query !== "function") throw new TypeError("postgresStore needs a pg.Pool or a postgres:// URL");
  surviveIdleErrors(poolOrUrl);
  return { get: async () => poolOrUrl, close: async () => {} };
}

function ownPool(url: string): PoolHandle {
  if (!POSTGRES_URL.test(url)) {
    throw new TypeError(
      "postgresStore needs a URL such as postgres://user:password@host:5432/database, " +
        'with any "/", "?", "#" or "@" in its parts percent-encoded',
    );
  }
  let opening: ReturnType<typeof openPool> | undefined;
  return {
    get() {
      opening ??= openPool(url);
      return opening;
    },
    async close() {
      const pool = await opening?.catch(() => undefined);
      await pool?.end();
    },
  };
}

async function openPool(connectionString: string): Promise<PostgresPool & { end(): Promise<void> }> {
  const { default: pg } = await import("pg").catch((thrown) => {
    const [cause] = messageOf(thrown).split("\n");
    throw new Error(`a Postgres URL needs the package "pg"; run \`npm install pg\` (${cause})`);
  });
  const pool = new pg.Pool({
    connectionString,
    connectionTimeoutMillis: CONNECT_MS,
    fallback_application_name: "indusagi-agent",
    keepAlive: true,
    allowExitOnIdle: true,
  });
  surviveIdleErrors(pool);
  return pool;
}

/** A pool replaces an idle connection that breaks, but throws if nobody listens. Its stores share one listener. */
function surviveIdleErrors(pool: PostgresPool): void {
  pool.off("error", ignore);
  pool.on("error", ignore);
}

function ignore(): void {}
