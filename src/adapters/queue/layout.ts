// Every name that we use in Redis. Each holds the format's version, so leads and workers of different formats never meet.
import type { TaskJob } from "../../ports/executor.js";

export type OrderName = Pick<TaskJob, "team" | "id">;

const PREFIX = "indusagi:v1";

export const QUEUE = { name: "orders", prefix: PREFIX } as const;

/** How often leads and workers look at Redis. A message only makes them look sooner, so losing one costs one beat. */
export const BEAT_MS = 1000;

/** How long Redis keeps the data of a team that is never resumed. */
export const KEEP_SECS = 7 * 86_400;

export function jobIdOf({ team, id }: OrderName): string {
  return `${team}.${id}`;
}

export const KEYS = {
  /** Exists while any worker runs. An open connection proves nothing, since a frozen worker keeps its own. */
  workerAlive: `${PREFIX}:worker-alive`,
  /** Exists while a worker runs that has a credential for the provider. */
  keyHolder: (provider: string) => `${PREFIX}:worker-alive:${provider}`,
  /** A set of the team's order ids. It exists until the team ends. */
  orders: (team: string) => `${PREFIX}:team:${team}:orders`,
  /** A hash of bundles, and of the tree that each builds on. */
  trees: (team: string) => `${PREFIX}:team:${team}:trees`,
  /** Exists while a lead waits for the order, and lapses when that lead is dead. */
  wanted: ({ team, id }: OrderName) => `${PREFIX}:team:${team}:wanted:${id}`,
  /** A hash of each attempt's outcome and bundle. The job's return value names the attempt that counts. */
  results: ({ team, id }: OrderName) => `${PREFIX}:team:${team}:results:${id}`,
  /** BullMQ's own lease, which holds the token of the one attempt that may run. */
  lease: (order: OrderName) => `${PREFIX}:${QUEUE.name}:${jobIdOf(order)}:lock`,
};

export const CHANNELS = {
  /** Every worker listens here, for the names of teams that have ended. */
  workers: `${PREFIX}:workers`,
  lead: (order: OrderName) => `${PREFIX}:lead:${jobIdOf(order)}`,
  attempt: (order: OrderName, token: string) => `${PREFIX}:attempt:${jobIdOf(order)}:${token}`,
};
