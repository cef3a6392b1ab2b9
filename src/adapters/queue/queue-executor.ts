import { unlessAborted } from "../../domain/abort.js";
import { checkAllowList } from "../../domain/permissions/gate.js";
import type { SecretMask } from "../../domain/permissions/secret-mask.js";
import { messageOf, ok } from "../../domain/result.js";
import { failure, STOPPED } from "../../domain/team/teammate/outcome.js";
import type { LeadChannel, TaskExecutor, TaskJob, TaskOutcome } from "../../ports/executor.js";
import type { AllowList } from "../../ports/permission.js";
import type { Result } from "../../ports/result.js";
import type { SnapshotStore } from "../../ports/snapshots.js";
import { type Connection, connect } from "./connection.js";
import { Depot } from "./depot.js";
import { Dispatch, type DispatchParts, type Timeouts } from "./dispatch.js";
import { BEAT_MS, KEYS, type OrderName } from "./layout.js";
import { Ledger } from "./ledger.js";

const TIMEOUTS: Timeouts = { redis: 10, workers: 60, work: 60, check: 10 };

export interface QueueExecutorOptions {
  readonly url: string;
  /** The lead's store, which trees leave from and results enter. */
  readonly snapshots: SnapshotStore;
  readonly mask: SecretMask;
  /** Answers for the user where they said "always", as it does for a local teammate. */
  readonly allowList?: AllowList;
  notify(text: string): void;
  readonly timeouts?: Partial<Timeouts>;
  readonly maxBundleBytes?: number;
}

/** An executor that hands orders to `indusagi worker` processes. It serves one sitting: `close` hangs up. */
export async function connectQueueExecutor(options: QueueExecutorOptions): Promise<Result<TaskExecutor>> {
  const connection = await connect(options.url);
  return connection.ok ? ok(new QueueExecutor(connection.value, options)) : connection;
}

class QueueExecutor implements TaskExecutor {
  readonly usesQueue = true;
  readonly #parts: DispatchParts;
  /** Fires when Redis has been silent for too long. Commands wait for it without end, so each is raced with this. */
  readonly #lost = new AbortController();
  readonly #pulse: NodeJS.Timeout;
  #silentBeats = 0;
  #hasWarned = false;

  constructor(
    connection: Connection,
    private readonly options: QueueExecutorOptions,
  ) {
    this.#parts = {
      connection,
      ledger: new Ledger(connection),
      depot: new Depot(connection.bulk, options.snapshots, options.maxBundleBytes),
      timeouts: { ...TIMEOUTS, ...options.timeouts },
      isAnyWorkerThere: () => this.#isAnyWorkerThere(),
    };
    this.#pulse = setInterval(() => this.#takePulse(), BEAT_MS);
  }

  async execute(order: TaskJob, link: LeadChannel, signal: AbortSignal): Promise<TaskOutcome> {
    if (signal.aborted) return STOPPED;
    const rules = await this.options.snapshots.ignoreRules();
    if (!rules.ok) return failure("invalid_state", rules.error);
    const sent = this.options.mask.applyDeep({ ...order, ignoreRules: rules.value });
    const { label } = this.#parts.connection;
    const dispatch = new Dispatch(this.#parts, sent, this.#outward(link), signal);
    try {
      const outcome = await unlessAborted(dispatch.run(), this.#lost.signal);
      return outcome ?? failure("invalid_state", `the queue at ${label} has stopped answering. Check that Redis runs.`);
    } catch (thrown) {
      return failure("invalid_state", `the queue at ${label} failed: ${messageOf(thrown)}`);
    } finally {
      dispatch.close();
    }
  }

  async acknowledge(order: OrderName): Promise<void> {
    const { ledger, connection } = this.#parts;
    await this.#tidy(Promise.all([ledger.remove(order), connection.commands.del(KEYS.wanted(order))]));
  }

  async close(team: string, finished: boolean): Promise<void> {
    const { ledger, connection } = this.#parts;
    if (finished) await this.#tidy(ledger.removeTeam(team));
    clearInterval(this.#pulse);
    this.#lost.abort();
    connection.close();
  }

  /** What can't be removed now expires. */
  #tidy(removal: Promise<unknown>): Promise<unknown> {
    return unlessAborted(removal, this.#lost.signal).catch(() => {});
  }

  /** Counts beats and not time, so that a lead that was itself suspended doesn't blame Redis. */
  #takePulse(): void {
    const { connection, timeouts } = this.#parts;
    if (++this.#silentBeats > timeouts.redis) this.#lost.abort();
    connection.commands.ping().then(
      () => (this.#silentBeats = 0),
      () => {},
    );
  }

  async #isAnyWorkerThere(): Promise<boolean> {
    const { connection, timeouts } = this.#parts;
    const isThere = (await connection.commands.exists(KEYS.workerAlive)) === 1;
    if (!isThere && !this.#hasWarned) {
      const remedy = `Start one within ${timeouts.workers} s: indusagi worker --queue <url>`;
      this.options.notify(`No worker is connected to ${connection.label}. ${remedy}`);
    }
    this.#hasWarned = !isThere;
    return isThere;
  }

  /** The link as workers get it: without this machine's secrets, and with its allow list. */
  #outward(link: LeadChannel): LeadChannel {
    const { allowList, mask } = this.options;
    return {
      emit: (event) => link.emit(mask.applyDeep(event)),
      reserve: (estimate, signal) => link.reserve(estimate, signal),
      board: async (note) => mask.apply(await link.board(note)),
      news: async (closing) => mask.applyDeep(await link.news(closing)),
      async ask(request, signal) {
        const { isAllowed, allowAlways } = await checkAllowList(allowList, request);
        if (isAllowed) return { allow: true };
        const decision = await link.ask(request, signal);
        if (decision.allow && decision.always) await allowAlways();
        return mask.applyDeep(decision);
      },
    };
  }
}
