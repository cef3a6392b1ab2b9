// Every name that we use in Redis. Each holds the format's version, so leads and workers of different formats never meet.
import type { TaskJob } from "../../ports/executor.js";

export type JobName = Pick<TaskJob, "team" | "id">;

const PREFIX = "indusagi:v1";

export const QUEUE = { name: "orders", prefix: PREFIX } as const;

/** The heartbeat: how often leads and workers poll Redis. A message only makes them poll sooner, so losing one costs one beat. */
export const BEAT_MS = 1000;

/** How long Redis keeps the data of a team that is never resumed. */
export const KEEP_SECS = 7 * 86_400;

export function jobIdOf({ team, id }: JobName): string {
  return `${team}.${id}`;
}

/** A delivery is one worker's try at a job. BullMQ names it with a token. */
export const KEYS = {
  /** Exists while any worker runs. An open connection proves nothing, since a frozen worker keeps its own. */
  workerAlive: `${PREFIX}:worker-alive`,
  /** Exists while a worker runs that has a credential for the provider. */
  keyHolder: (provider: string) => `${PREFIX}:worker-alive:${provider}`,
  /** A set of the team's job ids. It exists until the team ends. */
  jobs: (team: string) => `${PREFIX}:team:${team}:orders`,
  /** A hash of bundles, and of the tree that each builds on. */
  trees: (team: string) => `${PREFIX}:team:${team}:trees`,
  /** Exists while a lead waits for the job, and expires when that lead is dead. */
  wanted: ({ team, id }: JobName) => `${PREFIX}:team:${team}:wanted:${id}`,
  /** A hash of each delivery's outcome and bundle. The entry's return value names the delivery that counts. */
  results: ({ team, id }: JobName) => `${PREFIX}:team:${team}:results:${id}`,
  /** BullMQ's own lease, which holds the token of the one delivery that may run. */
  lease: (job: JobName) => `${PREFIX}:${QUEUE.name}:${jobIdOf(job)}:lock`,
};

export const CHANNELS = {
  /** Every worker listens here, for the names of teams that have ended. */
  workers: `${PREFIX}:workers`,
  lead: (job: JobName) => `${PREFIX}:lead:${jobIdOf(job)}`,
  delivery: (job: JobName, token: string) => `${PREFIX}:attempt:${jobIdOf(job)}:${token}`,
};
