import type { Queue } from "bullmq";
import type { TaskJob } from "../../ports/executor.js";
import type { Connection } from "./connection.js";
import { CHANNELS, jobIdOf, KEEP_SECS, KEYS, type OrderName, QUEUE } from "./layout.js";

/** BullMQ's log of job ids, which we don't read. */
const MAX_LOGGED_EVENTS = 100;

/** The orders in Redis, as jobs and the keys that go with them. */
export class Ledger {
  readonly queue: Queue;

  constructor(private readonly connection: Connection) {
    const streams = { events: { maxLen: MAX_LOGGED_EVENTS } };
    this.queue = new connection.bullmq.Queue(QUEUE.name, { connection: connection.commands, ...QUEUE, streams });
    this.queue.on("error", () => {});
  }

  /** Notes that the team has this order, before anything is stored for it. */
  async enrol({ team, id }: OrderName): Promise<void> {
    const { commands } = this.connection;
    await Promise.all([commands.sadd(KEYS.orders(team), id), commands.expire(KEYS.orders(team), KEEP_SECS)]);
  }

  /** Checks go first, since landings wait on them: BullMQ serves jobs without a priority before all others. */
  async add(order: TaskJob): Promise<void> {
    const keep = { age: KEEP_SECS };
    const priority = order.kind === "check" ? undefined : 1;
    await this.queue.add(order.kind, order, {
      jobId: jobIdOf(order),
      priority,
      removeOnComplete: keep,
      removeOnFail: keep,
    });
  }

  /** False if a worker holds the order, which then stays. */
  async remove(order: OrderName): Promise<boolean> {
    if ((await this.queue.remove(jobIdOf(order))) === 0) return false;
    await this.connection.commands.del(KEYS.results(order));
    return true;
  }

  async hasTeam(team: string): Promise<boolean> {
    return (await this.connection.commands.exists(KEYS.orders(team))) === 1;
  }

  /** An order that a worker still holds is removed by that worker, which finds the team gone. */
  async removeTeam(team: string): Promise<void> {
    const { commands } = this.connection;
    const orders = (await commands.smembers(KEYS.orders(team))).map((id) => ({ team, id }));
    await commands.del(KEYS.orders(team), KEYS.trees(team), ...orders.map(KEYS.wanted));
    this.connection.send(CHANNELS.workers, team);
    await Promise.all([...orders.map((order) => this.remove(order)), commands.ping()]);
  }
}
