import { setTimeout as sleep } from "node:timers/promises";
import { onAbort, unlessAborted } from "../../domain/abort.js";
import { failure, isInterruption, STOPPED } from "../../domain/team/teammate/outcome.js";
import type { TaskJob, TaskOutcome } from "../../ports/executor.js";
import type { BundleStore } from "./bundle-store.js";
import type { Connection } from "./connection.js";
import type { JobQueue } from "./job-queue.js";
import type { LeadChannelServer } from "./lead-channel-server.js";
import { decode, sanitize, TO_LEAD, TOKEN } from "./messages.js";
import { BEAT_MS, CHANNELS, KEYS } from "./redis-names.js";

/** How long a stopped job's worker has to send its files. */
const STOP_BEATS = 5;
const MAX_RERUNS = 3;

/** In seconds. */
export interface Timeouts {
  /** Before a team pauses because Redis is silent, or because no worker is connected. */
  readonly redis: number;
  readonly workers: number;
  /** Before a worker gives up a job of each kind whose lead has gone silent. A resumed lead sends new checks. */
  readonly work: number;
  readonly check: number;
}

/** Sends one job and polls for its outcome, from whatever state an earlier lead or a restart of Redis left it in. */
export class Dispatch {
  /** Aborted to poll at once. */
  #pollNow = new AbortController();
  readonly #stopListening: () => void;
  #unsubscribe = () => {};
  #closed = false;
  #sent = false;
  #reruns = 0;
  #beatsSinceStop = 0;
  #beatsWithoutWorkers = 0;

  constructor(
    private readonly connection: Connection,
    private readonly queue: JobQueue,
    private readonly bundles: BundleStore,
    private readonly timeouts: Timeouts,
    private readonly job: TaskJob,
    private readonly server: LeadChannelServer,
    private readonly signal: AbortSignal,
    private readonly isAnyWorkerAlive: () => Promise<boolean>,
  ) {
    this.#stopListening = onAbort(signal, () => this.#pollNow.abort());
  }

  async run(): Promise<TaskOutcome> {
    this.#unsubscribe = await this.connection.listen(CHANNELS.lead(this.job), (text) => {
      const message = decode(TO_LEAD, text);
      if (message?.type === "look") this.#pollNow.abort();
      else if (message) this.server.receive(message);
    });
    // An earlier lead's job that no worker has begun is sent again, with this lead's parameters.
    if ((await this.queue.stateOf(this.job)) !== "completed") await this.queue.remove(this.job);

    for (let beat = false; !this.#closed; beat = await this.#waitToPoll()) {
      const outcome = await this.#poll(beat);
      if (!outcome) continue;
      await this.connection.commands.del(KEYS.wanted(this.job));
      if (isInterruption(outcome)) await this.queue.remove(this.job);
      return outcome;
    }
    return STOPPED;
  }

  close(): void {
    this.#closed = true;
    this.#pollNow.abort();
    this.#unsubscribe();
    this.#stopListening();
    this.server.close();
  }

  /** Whether a whole beat has passed. */
  async #waitToPoll(): Promise<boolean> {
    const { signal } = this.#pollNow;
    await sleep(BEAT_MS, undefined, { signal }).catch(() => {});
    this.#pollNow = new AbortController();
    return !signal.aborted;
  }

  /** The outcome, if there is one yet. */
  async #poll(beat: boolean): Promise<TaskOutcome | undefined> {
    const { queue, server, job } = this;
    const [state, isHeld] = await Promise.all([queue.stateOf(job), server.checkLease(), this.#renewWanted()]);
    if (state === "completed") return this.#collect();
    if (state === "failed") {
      const entry = await queue.entryOf(job);
      return failure("invalid_state", `the workers gave up on ${job.id}: ${entry?.failedReason}.`);
    }
    if (this.signal.aborted) return this.#stop(isHeld, beat);
    if (state === "unknown") return this.#send();
    return beat ? this.#checkForWorkers(isHeld) : undefined;
  }

  #renewWanted(): Promise<unknown> {
    const key = KEYS.wanted(this.job);
    if (this.signal.aborted) return this.connection.commands.del(key);
    return this.connection.commands.set(key, "", "EX", this.timeouts[this.job.kind]);
  }

  async #send(): Promise<TaskOutcome | undefined> {
    await this.queue.register(this.job);
    const sent = await unlessAborted(this.bundles.sendTrees(this.job), this.signal);
    if (!sent || this.#closed) return STOPPED;
    // Resuming would only meet the same tree, so this doesn't pause the team.
    if (!sent.ok) return failure("tool_failed", sent.error);
    await this.#renewWanted();
    await this.queue.add(this.job);
    this.#sent = true;
    return undefined;
  }

  async #collect(): Promise<TaskOutcome | undefined> {
    const entry = await this.queue.entryOf(this.job);
    const fetched = await this.bundles.fetchOutcome(this.job, sanitize(TOKEN, entry?.returnvalue) ?? "");
    const outcome = fetched.ok ? this.#refuseForbiddenChanges(fetched.value) : refused(fetched.error);
    // An interruption is retried if it happened under an earlier lead, or if this lead only seemed to be dead.
    const shouldRerun = isInterruption(outcome) && (!this.#sent || outcome.error?.kind === "aborted");
    if (!shouldRerun || this.signal.aborted) return outcome;
    if (++this.#reruns > MAX_RERUNS) return failure("invalid_state", "the workers keep losing touch with the lead.");
    await this.queue.remove(this.job);
    return this.#send();
  }

  #refuseForbiddenChanges(outcome: TaskOutcome): TaskOutcome {
    const { job } = this;
    const mayWrite = job.kind === "work" && !job.drafting && this.server.mayWrite;
    if (mayWrite || outcome.tree === undefined || outcome.tree === job.tree) return outcome;
    return refused("it changes files, which the job didn't allow");
  }

  async #stop(isHeld: boolean, beat: boolean): Promise<TaskOutcome | undefined> {
    this.server.notifyWorker();
    if (beat) this.#beatsSinceStop++;
    if (this.#beatsSinceStop >= STOP_BEATS) return STOPPED;
    // It may have been completed this very moment, with files that are worth keeping.
    return isHeld || (await this.queue.stateOf(this.job)) === "completed" ? undefined : STOPPED;
  }

  async #checkForWorkers(isHeld: boolean): Promise<TaskOutcome | undefined> {
    const { connection, timeouts } = this;
    this.#beatsWithoutWorkers = isHeld || (await this.isAnyWorkerAlive()) ? 0 : this.#beatsWithoutWorkers + 1;
    if (this.#beatsWithoutWorkers < timeouts.workers) return undefined;
    return failure("invalid_state", `no worker has been connected to ${connection.label} for ${timeouts.workers} s.`);
  }
}

function refused(reason: string): TaskOutcome {
  return failure("invalid_state", `a worker's result was refused: ${reason}.`);
}
