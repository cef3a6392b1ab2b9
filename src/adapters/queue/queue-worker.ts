import { setTimeout as sleep } from "node:timers/promises";
import type { Job, Worker } from "bullmq";
import { unlessAborted } from "../../domain/abort.js";
import type { SecretMask } from "../../domain/permissions/secret-mask.js";
import { messageOf, ok } from "../../domain/result.js";
import { SerialQueue } from "../../domain/serial-queue.js";
import { failure, isInterruption, STOPPED } from "../../domain/team/teammate/outcome.js";
import type { Budget } from "../../ports/budget.js";
import type { TaskJob, TaskOutcome } from "../../ports/executor.js";
import type { Result } from "../../ports/result.js";
import { type Connection, connect } from "./connection.js";
import { Depot } from "./depot.js";
import { Keyring } from "./keyring.js";
import { BEAT_MS, CHANNELS, jobIdOf, KEYS, QUEUE } from "./layout.js";
import { Ledger } from "./ledger.js";
import { LinkClient } from "./link-client.js";
import { decode, NAME, ORDER, sanitize, type ToLead } from "./messages.js";
import { type Piece, type WorkerExecutorOptions, Workshop } from "./workshop.js";

/** A dead worker's order moves on within ten seconds. BullMQ's defaults take about a minute. */
const LEASE = { lockDuration: 8000, stalledInterval: BEAT_MS, maxStalledCount: 3, runRetryDelay: BEAT_MS };
/** An idle worker that misses its wake-up call looks for itself after this long. */
const IDLE_SECS = BEAT_MS / 1000;
const SHUTDOWN_MS = 8000;
/** A team that Redis no longer knows is removed after this long, which leaves time to resume it after a restart. */
const SWEEP_MS = 3_600_000;

export interface QueueWorkerOptions extends WorkerExecutorOptions {
  readonly url: string;
  readonly concurrency: number;
  readonly mask: SecretMask;
  /** One line for each thing that happens. It may hold outside text. */
  log(line: string): void;
  readonly maxBundleBytes?: number;
}

export interface RunningWorker {
  /** Fires when the worker has reached its own cost cap. It then takes no more orders, and should be closed. */
  readonly exhausted: AbortSignal;
  /** Stops the orders in hand, and puts them back for other workers. */
  close(): Promise<void>;
}

export async function startQueueWorker(options: QueueWorkerOptions): Promise<Result<RunningWorker>> {
  const connection = await connect(options.url);
  if (!connection.ok) return connection;
  const worker = new QueueWorker(connection.value, options);
  await worker.start();
  return ok(worker);
}

class QueueWorker implements RunningWorker {
  readonly #exhaustion = new AbortController();
  readonly exhausted = this.#exhaustion.signal;
  readonly #workshop: Workshop;
  readonly #keyring: Keyring;
  readonly #depot: Depot;
  readonly #ledger: Ledger;
  readonly #worker: Worker;
  readonly #attempts = new Map<LinkClient, { readonly order: TaskJob; readonly ended: Promise<unknown> }>();
  /** What to do for a job once BullMQ has stored its outcome. */
  readonly #releases = new WeakMap<Job, Piece["release"]>();
  /** Releases and removals. A new attempt waits for those before it. */
  readonly #chores = new SerialQueue();
  #sweeping: NodeJS.Timeout | undefined;
  #pulse: NodeJS.Timeout | undefined;
  #lastPassedOn: string | undefined;
  #closed: Promise<void> | undefined;
  #closing = false;
  #isOnline = true;

  constructor(
    private readonly connection: Connection,
    private readonly options: QueueWorkerOptions,
  ) {
    this.#workshop = new Workshop({ ...options, budget: this.#stoppingAtCap(options.budget) });
    this.#keyring = new Keyring(connection, options.models);
    this.#depot = new Depot(connection.bulk, options.snapshots, options.maxBundleBytes);
    this.#ledger = new Ledger(connection);
    const settings = { ...LEASE, connection: connection.options, prefix: QUEUE.prefix, autorun: false };
    this.#worker = new connection.bullmq.Worker(QUEUE.name, (job, token = "") => this.#process(job, token), {
      ...settings,
      concurrency: options.concurrency,
      drainDelay: IDLE_SECS,
    });
  }

  async start(): Promise<void> {
    const { connection, options } = this;
    connection.commands.on("close", () => this.#noteOnline(false)).on("ready", () => this.#noteOnline(true));
    this.#worker.on("error", (error) => this.#report(error)).on("completed", (job) => this.#completed(job));
    await connection.listen(CHANNELS.workers, (text) => {
      const team = decode(NAME, text);
      if (team) this.#dropIfEnded(team).catch((thrown) => this.#report(thrown));
    });
    const sweep = () => this.#sweep().catch((thrown) => this.#report(thrown));
    this.#sweeping = setInterval(sweep, SWEEP_MS);
    await Promise.all([sweep(), this.#keyring.load()]);
    this.#pulse = setInterval(() => this.#sayAlive(), BEAT_MS);
    this.#sayAlive();
    this.#worker.run().catch((thrown) => this.#report(thrown));
    const terms = `${options.concurrency} at a time, with at most ${options.workspace.mode} permissions`;
    options.log(`Taking tasks from ${connection.label}, ${terms}.`);
  }

  close(): Promise<void> {
    this.#closed ??= this.#shutDown();
    return this.#closed;
  }

  async #shutDown(): Promise<void> {
    this.#closing = true;
    clearInterval(this.#sweeping);
    clearInterval(this.#pulse);
    const closed = this.#worker.close(!this.#isOnline).then(() => this.#chores.run(async () => {}));
    for (const link of this.#attempts.keys()) link.stop();
    await unlessAborted(closed, AbortSignal.timeout(SHUTDOWN_MS));
    this.connection.close();
  }

  /** Returns the token under which the outcome is filed. BullMQ stores it only for the attempt that holds the lease. */
  async #process(job: Job, token: string): Promise<string> {
    const { UnrecoverableError, WaitingError } = this.connection.bullmq;
    const order = sanitize(ORDER, job.data);
    if (!order || job.id !== jobIdOf(order)) {
      this.options.log("Refused an order that is malformed.");
      throw new UnrecoverableError("the order is malformed");
    }
    if (await this.#keyring.isForAnother(order)) return this.#passOn(job, token, order);
    const link = new LinkClient(this.connection, order, token, this.options.mask);
    if (this.#closing) link.stop();
    const attempt = this.#stop((other) => jobIdOf(other) === job.id).then(() => this.#attempt(order, link));
    this.#attempts.set(link, { order, ended: attempt.catch(() => {}) });
    try {
      const { outcome, release } = await attempt;
      if (link.lostLease || (this.#closing && isInterruption(outcome))) {
        this.options.log(`${job.id}: left to another attempt.`);
        if (order.kind === "check") this.#do(release);
        // After a `WaitingError`, BullMQ would use the token for its next job, which may be this very one.
        if (link.lostLease) throw new Error("the worker lost its lease");
        await job.moveToWait(token);
        throw new WaitingError();
      }
      const filed = await this.#depot.sendOutcome(order, token, this.options.mask.applyDeep(outcome));
      if (order.kind === "check" || !isInterruption(filed)) this.#releases.set(job, release);
      this.options.log(`${job.id}: ${summaryOf(filed)}`);
      return token;
    } finally {
      this.#attempts.delete(link);
      link.close();
    }
  }

  /** The rest keeps this worker from taking the order straight back. */
  async #passOn(job: Job, token: string, { model }: TaskJob): Promise<never> {
    if (this.#lastPassedOn !== job.id) this.options.log(`${job.id}: left to a worker that has a key for ${model}.`);
    this.#lastPassedOn = job.id;
    await job.moveToWait(token);
    await sleep(BEAT_MS);
    throw new this.connection.bullmq.WaitingError();
  }

  /** Closing before the refusal is heard hands the order back, where the refusal would pause its whole team. */
  #stoppingAtCap(budget: Budget): Budget {
    return {
      reserve: async (estimate, signal) => {
        const reserved = await budget.reserve(estimate, signal);
        if (!reserved.ok && reserved.error.kind === "cost_budget" && estimate.worstCase !== undefined) {
          this.close().catch((thrown) => this.#report(thrown));
          this.#exhaustion.abort();
        }
        return reserved;
      },
    };
  }

  async #attempt(order: TaskJob, link: LinkClient): Promise<Piece> {
    const untouched = (outcome: TaskOutcome) => ({ outcome, release: async () => {} });
    await unlessAborted(link.open(), link.signal);
    await this.#chores.run(async () => {});
    if (link.signal.aborted) return untouched(STOPPED);
    this.options.log(`${jobIdOf(order)}: started.`);
    const fetched = await unlessAborted(this.#depot.fetchTrees(order), link.signal);
    if (!fetched) return untouched(STOPPED);
    if (!fetched.ok) return untouched(failure("invalid_state", `a worker can't start: ${fetched.error}.`));
    const piece = await this.#workshop.carryOut(order, link, link.signal);
    await link.flush();
    return { ...piece, outcome: await this.#keyring.excuse(order, piece.outcome) };
  }

  #completed(job: Job): void {
    const order = sanitize(ORDER, job.data);
    if (!order) return;
    this.connection.send(CHANNELS.lead(order), { type: "look" } satisfies ToLead);
    const release = this.#releases.get(job);
    if (release) this.#do(release);
    this.#ledger
      .hasTeam(order.team)
      .then((isKnown) => isKnown || this.#ledger.remove(order))
      .catch((thrown) => this.#report(thrown));
  }

  /** Stops the attempts at some orders, and waits until they have left their copies. */
  async #stop(matches: (order: TaskJob) => boolean): Promise<void> {
    const attempts = [...this.#attempts].filter(([, { order }]) => matches(order));
    for (const [link] of attempts) link.stop();
    await Promise.all(attempts.map(([, { ended }]) => ended));
  }

  async #sweep(): Promise<void> {
    for (const team of await this.#workshop.teamsIdleSince(Date.now() - SWEEP_MS)) await this.#dropIfEnded(team);
  }

  async #dropIfEnded(team: string): Promise<void> {
    if (await this.#ledger.hasTeam(team)) return;
    await this.#stop((order) => order.team === team);
    this.#do(() => this.#workshop.discard(team));
  }

  #do(chore: () => Promise<void>): void {
    this.#chores.run(chore).catch((thrown) => this.#report(thrown));
  }

  #sayAlive(): void {
    if (!this.#isOnline) return;
    this.connection.commands.set(KEYS.workerAlive, "", "PX", LEASE.lockDuration).catch(() => {});
    this.#keyring.announce(LEASE.lockDuration);
  }

  #noteOnline(isOnline: boolean): void {
    if (isOnline === this.#isOnline || this.#closing) return;
    this.#isOnline = isOnline;
    const { label } = this.connection;
    this.options.log(isOnline ? `Reconnected to ${label}.` : `Lost ${label}. Trying again until it is back.`);
  }

  /** While Redis is away, every try would say the same. */
  #report(thrown: unknown): void {
    if (this.#isOnline && !this.#closing) this.options.log(messageOf(thrown));
  }
}

function summaryOf({ error, passed }: TaskOutcome): string {
  if (error) return error.message;
  return passed === false ? "the check failed." : "done.";
}
