import type { Job, Queue } from "bullmq";
import type { TaskJob } from "../../ports/executor.js";
import type { Connection } from "./connection.js";
import { CHANNELS, type JobName, jobIdOf, KEEP_SECS, KEYS, QUEUE } from "./redis-names.js";

/** BullMQ's log of job ids, which we don't read. */
const MAX_LOGGED_EVENTS = 100;

/** The jobs in Redis: BullMQ's entries, and our keys that go with them. */
export class JobQueue {
  readonly #queue: Queue;

  constructor(private readonly connection: Connection) {
    const streams = { events: { maxLen: MAX_LOGGED_EVENTS } };
    this.#queue = new connection.bullmq.Queue(QUEUE.name, { connection: connection.commands, ...QUEUE, streams });
    this.#queue.on("error", () => {});
  }

  /** Notes that the team has this job, before anything is stored for it. */
  async register({ team, id }: JobName): Promise<void> {
    const { commands } = this.connection;
    await Promise.all([commands.sadd(KEYS.jobs(team), id), commands.expire(KEYS.jobs(team), KEEP_SECS)]);
  }

  /** Checks go first, since landings wait on them: BullMQ serves jobs without a priority before all others. */
  async add(job: TaskJob): Promise<void> {
    const retention = { removeOnComplete: { age: KEEP_SECS }, removeOnFail: { age: KEEP_SECS } };
    const priority = job.kind === "check" ? undefined : 1;
    await this.#queue.add(job.kind, job, { jobId: jobIdOf(job), priority, ...retention });
  }

  stateOf(job: JobName): Promise<string> {
    return this.#queue.getJobState(jobIdOf(job));
  }

  entryOf(job: JobName): Promise<Job | undefined> {
    return this.#queue.getJob(jobIdOf(job));
  }

  /** A job that a worker has locked stays. */
  async remove(job: JobName): Promise<void> {
    if ((await this.#queue.remove(jobIdOf(job))) !== 0) await this.connection.commands.del(KEYS.results(job));
  }

  async hasTeam(team: string): Promise<boolean> {
    return (await this.connection.commands.exists(KEYS.jobs(team))) === 1;
  }

  /** A job that a worker still holds is removed by that worker, which finds the team gone. */
  async removeTeam(team: string): Promise<void> {
    const { commands } = this.connection;
    const jobs = (await commands.smembers(KEYS.jobs(team))).map((id) => ({ team, id }));
    await commands.del(KEYS.jobs(team), KEYS.trees(team), ...jobs.map(KEYS.wanted));
    this.connection.send(CHANNELS.workers, team);
    await Promise.all([...jobs.map((job) => this.remove(job)), commands.ping()]);
  }
}
