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
import { BundleStore } from "./bundle-store.js";
import { type Connection, connect } from "./connection.js";
import { JobQueue } from "./job-queue.js";
import { LeadChannelClient } from "./lead-channel-client.js";
import { decode, JOB, NAME, sanitize, type ToLead } from "./messages.js";
import { ProviderAvailability } from "./provider-availability.js";
import { BEAT_MS, CHANNELS, jobIdOf, KEYS, QUEUE } from "./redis-names.js";
import { type JobResult, WorkerExecutor, type WorkerExecutorOptions } from "./worker-executor.js";

/** A dead worker's job moves on within ten seconds. BullMQ's defaults take about a minute. */
const LEASE = { lockDuration: 8000, stalledInterval: BEAT_MS, maxStalledCount: 3, runRetryDelay: BEAT_MS };
/** An idle worker that misses a notification polls after this long. */
const IDLE_SECS = BEAT_MS / 1000;
const SHUTDOWN_MS = 8000;
/** A team that Redis no longer knows is removed after this long, which leaves time to resume it after a restart. */
const SWEEP_MS = 3_600_000;

export interface QueueWorkerOptions extends WorkerExecutorOptions {
  readonly url: string;
  readonly concurrency: number;
  readonly mask: SecretMask;
  /** One line for each thing that happens. Untrusted: escape it before showing it. */
  log(line: string): void;
  readonly maxBundleBytes?: number;
}

export interface RunningWorker {
  /** Fires when the worker has reached its own cost cap. It then takes no more jobs, and should be closed. */
  readonly exhausted: AbortSignal;
  /** Stops the running jobs, and puts them back for other workers. */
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
  readonly #executor: WorkerExecutor;
  readonly #worker: Worker;
  readonly #deliveries = new Map<LeadChannelClient, { readonly job: TaskJob; readonly ended: Promise<unknown> }>();
  /** Each job's release, to call once BullMQ has stored its outcome. */
  readonly #releases = new WeakMap<Job, JobResult["release"]>();
  /** Releases and removals. A new delivery waits for those before it. */
  readonly #cleanup = new SerialQueue();
  #sweepTimer: NodeJS.Timeout | undefined;
  #heartbeat: NodeJS.Timeout | undefined;
  #lastRequeued: string | undefined;
  #closed: Promise<void> | undefined;
  #closing = false;
  #isOnline = true;

  constructor(
    private readonly connection: Connection,
    private readonly options: QueueWorkerOptions,
    private readonly providers = new ProviderAvailability(connection, options.models),
    private readonly bundles = new BundleStore(connection.bulk, options.snapshots, options.maxBundleBytes),
    private readonly queue = new JobQueue(connection),
  ) {
    this.#executor = new WorkerExecutor({ ...options, budget: this.#stoppingAtCap(options.budget) });
    const settings = { ...LEASE, connection: connection.options, prefix: QUEUE.prefix, autorun: false };
    this.#worker = new connection.bullmq.Worker(QUEUE.name, (entry, token = "") => this.#process(entry, token), {
      ...settings,
      concurrency: options.concurrency,
      drainDelay: IDLE_SECS,
    });
  }

  async start(): Promise<void> {
    const { connection, options } = this;
    connection.commands.on("close", () => this.#setOnline(false)).on("ready", () => this.#setOnline(true));
    this.#worker.on("error", this.#report).on("completed", (entry) => this.#completed(entry));
    await connection.listen(CHANNELS.workers, (text) => {
      const team = decode(NAME, text);
      if (team) this.#dropIfEnded(team).catch(this.#report);
    });
    const sweep = () => this.#sweep().catch(this.#report);
    this.#sweepTimer = setInterval(sweep, SWEEP_MS);
    await Promise.all([sweep(), this.providers.load()]);
    this.#heartbeat = setInterval(() => this.#announce(), BEAT_MS);
    this.#announce();
    this.#worker.run().catch(this.#report);
    const limits = `${options.concurrency} at a time, with at most ${options.workspace.mode} permissions`;
    options.log(`Taking tasks from ${connection.label}, ${limits}.`);
  }

  close(): Promise<void> {
    this.#closed ??= this.#shutDown();
    return this.#closed;
  }

  async #shutDown(): Promise<void> {
    this.#closing = true;
    clearInterval(this.#sweepTimer);
    clearInterval(this.#heartbeat);
    const closed = this.#worker.close(!this.#isOnline).then(() => this.#cleanup.run(async () => {}));
    for (const channel of this.#deliveries.keys()) channel.stop();
    await unlessAborted(closed, AbortSignal.timeout(SHUTDOWN_MS));
    this.connection.close();
  }

  /** Returns the token under which the outcome is stored. BullMQ stores it only for the delivery that holds the lease. */
  async #process(entry: Job, token: string): Promise<string> {
    const { UnrecoverableError, WaitingError } = this.connection.bullmq;
    const job = sanitize(JOB, entry.data);
    if (!job || entry.id !== jobIdOf(job)) {
      this.options.log("Refused a job that is malformed.");
      throw new UnrecoverableError("the job is malformed");
    }
    if (await this.providers.isForAnother(job)) return this.#requeue(entry, token, job);
    const channel = new LeadChannelClient(this.connection, job, token, this.options.mask);
    if (this.#closing) channel.stop();
    const delivery = this.#stop((other) => jobIdOf(other) === entry.id).then(() => this.#deliver(job, channel));
    this.#deliveries.set(channel, { job, ended: delivery.catch(() => {}) });
    try {
      const { outcome, release } = await delivery;
      if (channel.lostLease || (this.#closing && isInterruption(outcome))) {
        this.options.log(`${entry.id}: left to another attempt.`);
        if (job.kind === "check") this.#cleanUp(release);
        // After a `WaitingError`, BullMQ would use the token for its next job, which may be this very one.
        if (channel.lostLease) throw new Error("the worker lost its lease");
        await entry.moveToWait(token);
        throw new WaitingError();
      }
      const stored = await this.bundles.sendOutcome(job, token, this.options.mask.applyDeep(outcome));
      if (job.kind === "check" || !isInterruption(stored)) this.#releases.set(entry, release);
      this.options.log(`${entry.id}: ${summaryOf(stored)}`);
      return token;
    } finally {
      this.#deliveries.delete(channel);
      channel.close();
    }
  }

  /** Sleeps, so that another worker can take the job. */
  async #requeue(entry: Job, token: string, { model }: TaskJob): Promise<never> {
    if (this.#lastRequeued !== entry.id) this.options.log(`${entry.id}: left to a worker that has a key for ${model}.`);
    this.#lastRequeued = entry.id;
    await entry.moveToWait(token);
    await sleep(BEAT_MS);
    throw new this.connection.bullmq.WaitingError();
  }

  /** Closes the worker before the refusal is returned, so the job is requeued. A refusal would pause its team. */
  #stoppingAtCap(budget: Budget): Budget {
    return {
      reserve: async (estimate, signal) => {
        const reserved = await budget.reserve(estimate, signal);
        if (!reserved.ok && reserved.error.kind === "cost_budget" && estimate.worstCase !== undefined) {
          this.close().catch(this.#report);
          this.#exhaustion.abort();
        }
        return reserved;
      },
    };
  }

  async #deliver(job: TaskJob, channel: LeadChannelClient): Promise<JobResult> {
    const notStarted = (outcome: TaskOutcome) => ({ outcome, release: async () => {} });
    await unlessAborted(channel.open(), channel.signal);
    await this.#cleanup.run(async () => {});
    if (channel.signal.aborted) return notStarted(STOPPED);
    this.options.log(`${jobIdOf(job)}: started.`);
    const fetched = await unlessAborted(this.bundles.fetchTrees(job), channel.signal);
    if (!fetched) return notStarted(STOPPED);
    if (!fetched.ok) return notStarted(failure("invalid_state", `a worker can't start: ${fetched.error}.`));
    const result = await this.#executor.execute(job, channel, channel.signal);
    await channel.flush();
    return { ...result, outcome: await this.providers.reclassifyMissingKey(job, result.outcome) };
  }

  #completed(entry: Job): void {
    const job = sanitize(JOB, entry.data);
    if (!job) return;
    this.connection.send(CHANNELS.lead(job), { type: "look" } satisfies ToLead);
    const release = this.#releases.get(entry);
    if (release) this.#cleanUp(release);
    const removeIfOrphaned = async () => (await this.queue.hasTeam(job.team)) || this.queue.remove(job);
    removeIfOrphaned().catch(this.#report);
  }

  /** Stops the deliveries of some jobs, and waits until they have left their copies. */
  async #stop(matches: (job: TaskJob) => boolean): Promise<void> {
    const deliveries = [...this.#deliveries].filter(([, { job }]) => matches(job));
    for (const [channel] of deliveries) channel.stop();
    await Promise.all(deliveries.map(([, { ended }]) => ended));
  }

  async #sweep(): Promise<void> {
    for (const team of await this.#executor.teamsIdleSince(Date.now() - SWEEP_MS)) await this.#dropIfEnded(team);
  }

  async #dropIfEnded(team: string): Promise<void> {
    if (await this.queue.hasTeam(team)) return;
    await this.#stop((job) => job.team === team);
    this.#cleanUp(() => this.#executor.discard(team));
  }

  #cleanUp(work: () => Promise<void>): void {
    this.#cleanup.run(work).catch(this.#report);
  }

  #announce(): void {
    if (!this.#isOnline) return;
    this.connection.commands.set(KEYS.workerAlive, "", "PX", LEASE.lockDuration).catch(() => {});
    this.providers.announce(LEASE.lockDuration);
  }

  #setOnline(isOnline: boolean): void {
    if (isOnline === this.#isOnline || this.#closing) return;
    this.#isOnline = isOnline;
    const { label } = this.connection;
    this.options.log(isOnline ? `Reconnected to ${label}.` : `Lost ${label}. Trying again until it is back.`);
  }

  /** Silent while Redis is down, when every retry would log the same error. */
  readonly #report = (thrown: unknown): void => {
    if (this.#isOnline && !this.#closing) this.options.log(messageOf(thrown));
  };
}

function summaryOf({ error, passed }: TaskOutcome): string {
  if (error) return error.message;
  return passed === false ? "the check failed." : "done.";
}
