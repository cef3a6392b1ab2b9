import { setTimeout as sleep } from "node:timers/promises";
import { isTransient } from "./failures.js";
import type { PoolHandle } from "./pool.js";

export interface QueryLimits {
  /** How long to keep trying after the first failure, if it is of a kind that may pass. */
  readonly retryMs?: number;
  /** How long one try may take, after which its connection is dropped. */
  readonly timeoutMs?: number;
}

const FIRST_PAUSE_MS = 10;
const LONGEST_PAUSE_MS = 500;

/**
 * Runs statements, each as its own transaction, so that a paused process holds no lock in the server.
 * A statement may run twice, since a failure can hide a commit.
 */
export class Database {
  readonly #pool: PoolHandle;

  constructor(pool: PoolHandle) {
    this.#pool = pool;
  }

  async query<Row>(text: string, values: unknown[] = [], limits: QueryLimits = {}): Promise<Row[]> {
    const { retryMs = 1000, timeoutMs = 30_000 } = limits;
    const pool = await this.#pool.get();
    let deadline: number | undefined;
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
      try {
        const { rows } = await pool.query({ text, values, query_timeout: timeoutMs });
        return rows as Row[];
      } catch (thrown) {
        deadline ??= performance.now() + retryMs;
        if (!isTransient(thrown) || performance.now() >= deadline) throw thrown;
        await sleep(pause);
      }
    }
  }
}
