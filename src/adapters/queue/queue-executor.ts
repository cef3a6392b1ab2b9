import { unlessAborted } from "../../domain/abort.js";
import type { SecretMask } from "../../domain/permissions/secret-mask.js";
import { messageOf, ok } from "../../domain/result.js";
import { failure, STOPPED } from "../../domain/team/teammate/outcome.js";
import type { LeadChannel, TaskExecutor, TaskJob, TaskOutcome } from "../../ports/executor.js";
import type { AllowList, PermissionRules } from "../../ports/permission.js";
import type { Result } from "../../ports/result.js";
import type { SnapshotStore } from "../../ports/snapshots.js";
import { BundleStore } from "./bundle-store.js";
import { type Connection, connect } from "./connection.js";
import { Dispatch, type Timeouts } from "./dispatch.js";
import { JobQueue } from "./job-queue.js";
import { LeadChannelServer } from "./lead-channel-server.js";
import { BEAT_MS, type JobName, KEYS } from "./redis-names.js";
import { RemoteApprovals } from "./remote-approvals.js";
import { WithheldFiles } from "./withheld-files.js";

const TIMEOUTS: Timeouts = { redis: 10, workers: 60, work: 60, check: 10 };

export interface QueueExecutorOptions {
  readonly url: string;
  /** The lead's store, which trees leave from and results enter. */
  readonly snapshots: SnapshotStore;
  readonly mask: SecretMask;
  /** What the user always allows. Workers have no list of their own. */
  readonly allowList?: AllowList;
  /** Those that ask or deny go with each job. */
  readonly rules?: PermissionRules;
  /** The lead's sandbox settings that narrow, which go with each job too. */
  readonly sandbox?: TaskJob["sandbox"];
  /** Picks the project's files that never leave this machine. */
  readonly isWithheld?: (path: string) => boolean;
  notify(text: string): void;
  readonly timeouts?: Partial<Timeouts>;
  readonly maxBundleBytes?: number;
}

/** An executor that sends jobs to `indusagi worker` processes. It serves one run of a team: `close` disconnects. */
export async function connectQueueExecutor(options: QueueExecutorOptions): Promise<Result<TaskExecutor>> {
  const connection = await connect(options.url);
  return connection.ok ? ok(new QueueExecutor(connection.value, options)) : connection;
}

class QueueExecutor implements TaskExecutor {
  readonly usesQueue = true;
  /** Fires when Redis has been silent for too long. Commands wait for it without end, so each is raced with this. */
  readonly #lost = new AbortController();
  readonly #heartbeat = setInterval(() => this.#onHeartbeat(), BEAT_MS);
  readonly #approvals: RemoteApprovals;
  readonly #withheld: WithheldFiles | undefined;
  #silentBeats = 0;
  #hasWarned = false;

  constructor(
    private readonly connection: Connection,
    private readonly options: QueueExecutorOptions,
    private readonly queue = new JobQueue(connection),
    private readonly bundles = new BundleStore(connection.bulk, options.snapshots, options.maxBundleBytes),
    private readonly timeouts = { ...TIMEOUTS, ...options.timeouts },
  ) {
    this.#approvals = new RemoteApprovals(options.allowList);
    this.#withheld = options.isWithheld && new WithheldFiles(options.snapshots, options.isWithheld);
  }

  execute(job: TaskJob, channel: LeadChannel, signal: AbortSignal): Promise<TaskOutcome> {
    const send = (shown: TaskJob) => this.#send(shown, channel, signal);
    return this.#withheld?.around(job, send) ?? send(job);
  }

  async #send(job: TaskJob, channel: LeadChannel, signal: AbortSignal): Promise<TaskOutcome> {
    if (signal.aborted) return STOPPED;
    const ignoreRules = await this.options.snapshots.ignoreRules();
    if (!ignoreRules.ok) return failure("invalid_state", ignoreRules.error);
    const { ask, deny } = this.options.rules ?? {};
    const limits = { rules: { ask, deny }, sandbox: this.options.sandbox };
    const sent = this.options.mask.applyDeep({ ...job, ignoreRules: ignoreRules.value, ...limits });
    const { connection, queue, bundles, timeouts } = this;
    const { label } = connection;
    const server = new LeadChannelServer(connection, sent, this.#forWorkers(channel, job), signal);
    const isAlive = () => this.#isAnyWorkerAlive();
    const dispatch = new Dispatch(connection, queue, bundles, timeouts, sent, server, signal, isAlive);
    try {
      const outcome = await unlessAborted(dispatch.run(), this.#lost.signal);
      return outcome ?? failure("invalid_state", `the queue at ${label} has stopped answering. Check that Redis runs.`);
    } catch (thrown) {
      return failure("invalid_state", `the queue at ${label} failed: ${messageOf(thrown)}`);
    } finally {
      dispatch.close();
    }
  }

  async acknowledge(job: JobName): Promise<void> {
    await this.#tryRemoving(Promise.all([this.queue.remove(job), this.connection.commands.del(KEYS.wanted(job))]));
  }

  async close(team: string, finished: boolean): Promise<void> {
    if (finished) await this.#tryRemoving(this.queue.removeTeam(team));
    clearInterval(this.#heartbeat);
    this.#lost.abort();
    this.connection.close();
  }

  /** What can't be removed now expires. */
  #tryRemoving(removal: Promise<unknown>): Promise<unknown> {
    return unlessAborted(removal, this.#lost.signal).catch(() => {});
  }

  /** Counts beats and not time, so that a lead that was itself suspended doesn't blame Redis. */
  #onHeartbeat(): void {
    if (++this.#silentBeats > this.timeouts.redis) this.#lost.abort();
    this.connection.commands.ping().then(
      () => (this.#silentBeats = 0),
      () => {},
    );
  }

  async #isAnyWorkerAlive(): Promise<boolean> {
    const isAlive = (await this.connection.commands.exists(KEYS.workerAlive)) === 1;
    if (!isAlive && !this.#hasWarned) {
      const remedy = `Start one within ${this.timeouts.workers} s: indusagi worker --queue <url>`;
      this.options.notify(`No worker is connected to ${this.connection.label}. ${remedy}`);
    }
    this.#hasWarned = !isAlive;
    return isAlive;
  }

  /** The channel as workers get it: without this machine's secrets, and with its allow list. */
  #forWorkers(channel: LeadChannel, { folder }: TaskJob): LeadChannel {
    const { mask } = this.options;
    return {
      emit: (event) => channel.emit(mask.applyDeep(event)),
      reserve: (estimate, signal) => channel.reserve(estimate, signal),
      board: async (note) => mask.apply(await channel.board(note)),
      news: async (closing) => mask.applyDeep(await channel.news(closing)),
      ask: async (request, signal) => mask.applyDeep(await this.#approvals.ask(channel, request, signal, folder)),
    };
  }
}
