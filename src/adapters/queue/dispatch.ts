import { onAbort, unlessAborted } from "../../domain/abort.js";
import { failure, isInterruption, STOPPED } from "../../domain/team/teammate/outcome.js";
import type { LeadChannel, TaskJob, TaskOutcome } from "../../ports/executor.js";
import { Alarm } from "./alarm.js";
import type { Connection } from "./connection.js";
import type { Depot } from "./depot.js";
import { CHANNELS, jobIdOf, KEYS } from "./layout.js";
import type { Ledger } from "./ledger.js";
import { LinkServer } from "./link-server.js";
import { decode, sanitize, TO_LEAD, TOKEN } from "./messages.js";

/** How long a stopped order's worker has to hand in its files. */
const STOP_BEATS = 5;
const MAX_RERUNS = 3;

/** In seconds. */
export interface Timeouts {
  /** Before a team pauses because Redis is silent, or because no worker is connected. */
  readonly redis: number;
  readonly workers: number;
  /** Before a worker gives up an order of each kind whose lead has gone silent. A resumed lead orders new checks. */
  readonly work: number;
  readonly check: number;
}

export interface DispatchParts {
  readonly connection: Connection;
  readonly ledger: Ledger;
  readonly depot: Depot;
  readonly timeouts: Timeouts;
  /** Tells the user when none is. */
  isAnyWorkerThere(): Promise<boolean>;
}

/** Sees one order through the queue, from whatever state an earlier lead or a restart of Redis left it in. */
export class Dispatch {
  readonly #alarm = new Alarm();
  readonly #server: LinkServer;
  readonly #stopListening: () => void;
  #hangUp = () => {};
  #closed = false;
  #sent = false;
  #reruns = 0;
  #beatsSinceStop = 0;
  #beatsWithoutWorkers = 0;

  constructor(
    private readonly parts: DispatchParts,
    private readonly order: TaskJob,
    link: LeadChannel,
    private readonly signal: AbortSignal,
  ) {
    this.#server = new LinkServer(parts.connection, order, link, signal);
    this.#stopListening = onAbort(signal, () => this.#alarm.ring());
  }

  async run(): Promise<TaskOutcome> {
    const { connection, ledger } = this.parts;
    this.#hangUp = await connection.listen(CHANNELS.lead(this.order), (text) => {
      const message = decode(TO_LEAD, text);
      if (message?.type === "look") this.#alarm.ring();
      else if (message) this.#server.hear(message);
    });
    // An earlier lead's order that nobody has begun is sent afresh, on this lead's terms.
    if ((await this.#state()) !== "completed") await ledger.remove(this.order);

    for (let beat = false; !this.#closed; beat = await this.#alarm.wait()) {
      const outcome = await this.#look(beat);
      if (!outcome) continue;
      await connection.commands.del(KEYS.wanted(this.order));
      if (isInterruption(outcome)) await ledger.remove(this.order);
      return outcome;
    }
    return STOPPED;
  }

  close(): void {
    this.#closed = true;
    this.#alarm.ring();
    this.#hangUp();
    this.#stopListening();
    this.#server.close();
  }

  /** The outcome, if there is one yet. */
  async #look(beat: boolean): Promise<TaskOutcome | undefined> {
    const [state, isHeld] = await Promise.all([this.#state(), this.#server.checkLease(), this.#sayIfWanted()]);
    if (state === "completed") return this.#collect();
    if (state === "failed") {
      const job = await this.parts.ledger.queue.getJob(jobIdOf(this.order));
      return failure("invalid_state", `the workers gave up on ${this.order.id}: ${job?.failedReason}.`);
    }
    if (this.signal.aborted) return this.#stop(isHeld, beat);
    if (state === "unknown") return this.#send();
    return beat ? this.#mindWorkers(isHeld) : undefined;
  }

  #state(): Promise<string> {
    return this.parts.ledger.queue.getJobState(jobIdOf(this.order));
  }

  #sayIfWanted(): Promise<unknown> {
    const { connection, timeouts } = this.parts;
    const key = KEYS.wanted(this.order);
    if (this.signal.aborted) return connection.commands.del(key);
    return connection.commands.set(key, "", "EX", timeouts[this.order.kind]);
  }

  async #send(): Promise<TaskOutcome | undefined> {
    const { ledger, depot } = this.parts;
    await ledger.enrol(this.order);
    const sent = await unlessAborted(depot.sendTrees(this.order), this.signal);
    if (!sent || this.#closed) return STOPPED;
    // Resuming would only meet the same tree, so this doesn't pause the team.
    if (!sent.ok) return failure("tool_failed", sent.error);
    await this.#sayIfWanted();
    await ledger.add(this.order);
    this.#sent = true;
    return undefined;
  }

  async #collect(): Promise<TaskOutcome | undefined> {
    const { ledger, depot } = this.parts;
    const job = await ledger.queue.getJob(jobIdOf(this.order));
    const fetched = await depot.fetchOutcome(this.order, sanitize(TOKEN, job?.returnvalue) ?? "");
    const outcome = fetched.ok ? this.#withinRights(fetched.value) : refused(fetched.error);
    // What interrupted it is over, if it was an earlier lead's trouble, or if this lead only seemed to be dead.
    const isOver = isInterruption(outcome) && (!this.#sent || outcome.error?.kind === "aborted");
    if (!isOver || this.signal.aborted) return outcome;
    if (++this.#reruns > MAX_RERUNS) return failure("invalid_state", "the workers keep losing touch with the lead.");
    await ledger.remove(this.order);
    return this.#send();
  }

  #withinRights(outcome: TaskOutcome): TaskOutcome {
    const { order } = this;
    const mayWrite = order.kind === "work" && !order.drafting && this.#server.mayWrite;
    if (mayWrite || outcome.tree === undefined || outcome.tree === order.tree) return outcome;
    return refused("it changes files, which the order didn't allow");
  }

  async #stop(isHeld: boolean, beat: boolean): Promise<TaskOutcome | undefined> {
    this.#server.nudge();
    if (beat) this.#beatsSinceStop++;
    if (this.#beatsSinceStop >= STOP_BEATS) return STOPPED;
    // It may have been completed this very moment, with files that are worth keeping.
    return isHeld || (await this.#state()) === "completed" ? undefined : STOPPED;
  }

  async #mindWorkers(isHeld: boolean): Promise<TaskOutcome | undefined> {
    const { connection, timeouts } = this.parts;
    this.#beatsWithoutWorkers = isHeld || (await this.parts.isAnyWorkerThere()) ? 0 : this.#beatsWithoutWorkers + 1;
    if (this.#beatsWithoutWorkers < timeouts.workers) return undefined;
    return failure("invalid_state", `no worker has been connected to ${connection.label} for ${timeouts.workers} s.`);
  }
}

function refused(reason: string): TaskOutcome {
  return failure("invalid_state", `a worker's result was refused: ${reason}.`);
}
