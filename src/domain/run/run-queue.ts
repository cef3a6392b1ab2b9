import type { RunListener } from "../../ports/events.js";
import { ABORTED, onAbort } from "../abort.js";
import type { ApprovalQueue } from "../permissions/approval-queue.js";
import { SerialQueue } from "../serial-queue.js";
import type { EventBus } from "./event-bus.js";
import type { Run } from "./run.js";
import type { SteeringQueue } from "./steering-queue.js";

export interface RunOptions {
  readonly signal?: AbortSignal;
  /** Hears this run's events, and no other's. */
  readonly onEvent?: RunListener;
  /** Set it if you will answer `approval_requested` events. Otherwise whatever needs asking is refused at once. */
  readonly approvals?: boolean;
}

export interface RunQueueParts {
  readonly events: EventBus;
  readonly approvals: ApprovalQueue;
  readonly inbox: SteeringQueue;
}

/** Gives an agent's runs their turns, each with its own listener, signal and approvals. */
export class RunQueue {
  readonly #turns = new SerialQueue();
  /** The active run, then those that wait for it. */
  readonly #runs: Run[] = [];
  #closed = false;

  constructor(private readonly parts: RunQueueParts) {}

  get active(): Run | undefined {
    return this.#runs[0];
  }

  schedule<T>(run: Run, options: RunOptions, work: () => Promise<T>): Promise<T> {
    const { events, approvals, inbox } = this.parts;
    const stopListening = onAbort(options.signal, () => run.halt(ABORTED));
    if (this.#closed) run.halt({ kind: "invalid_state", message: "this agent is closed. Make a new one." });
    this.#runs.push(run);
    return this.#turns.run(async () => {
      const unsubscribe = options.onEvent && events.subscribe(options.onEvent);
      approvals.attend(options.approvals ?? false);
      try {
        return await work();
      } catch (bug) {
        // Undo would otherwise take the turn to be still running.
        await run.recorder?.end();
        throw bug;
      } finally {
        this.#runs.shift();
        inbox.abandon(run);
        unsubscribe?.();
        stopListening();
      }
    });
  }

  /** Halts every run, later ones too, and calls `afterwards` once they have all ended. */
  close(afterwards: () => Promise<void>): Promise<void> {
    this.#closed = true;
    for (const run of this.#runs) run.halt(ABORTED);
    return this.#turns.run(afterwards);
  }
}
