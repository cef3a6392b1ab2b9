import type { Randomness } from "../../ports/clock.js";
import type { WordRemedy } from "../../ports/remedy.js";
import type { Checkpoints } from "../../ports/undo.js";
import { ABORTED, onAbort } from "../abort.js";
import type { Conversation } from "../conversation/conversation.js";
import { ApprovalQueue } from "../permissions/approval-queue.js";
import type { SecretMask } from "../permissions/secret-mask.js";
import { messageOf } from "../result.js";
import { SerialQueue } from "../serial-queue.js";
import type { Tracing } from "../tracing/tracing.js";
import { EventBus } from "./events.js";
import { Questions } from "./questions.js";
import { Run } from "./run.js";
import type { RunOptions } from "./run-options.js";
import { SteeringQueue } from "./steering-queue.js";

/** Makes one agent's runs, and does them in order, each with its own listener, signal and approvals. */
export class RunQueue {
  readonly events = new EventBus((thrown) => this.#haltForListener(thrown));
  readonly approvals = new ApprovalQueue(this.events.emit);
  readonly questions = new Questions(this.events.emit);
  readonly steering = new SteeringQueue();
  readonly #queue = new SerialQueue();
  /** The active run, then those that wait for it. */
  readonly #runs: Run[] = [];
  readonly #asides = new Set<Run>();
  /** The first thing that a listener threw during the active run. */
  #listenerFailure: { readonly thrown: unknown } | undefined;
  #closed = false;

  constructor(
    private readonly random: Randomness,
    private readonly mask: SecretMask,
    private readonly wordRemedy: WordRemedy,
    private readonly tracing: Tracing,
    private readonly checkpoints?: Checkpoints,
  ) {}

  get active(): Run | undefined {
    return this.#runs[0];
  }

  /** `prompt` names the run in undo's preview. */
  create(conversation: Conversation, prompt = "", emit = this.events.emit): Run {
    const id = this.random.id();
    const turn = { runId: id, prompt: this.mask.apply(prompt) };
    const recorder = this.checkpoints?.recordTurn(turn, (text) => void run.warn(text));
    const run = new Run(id, conversation, emit, this.mask, this.wordRemedy, this.tracing, recorder);
    return run;
  }

  schedule<T>(run: Run, options: RunOptions, work: () => Promise<T>): Promise<T> {
    const stopListening = onAbort(options.signal, () => run.halt(ABORTED));
    if (this.#closed) run.halt({ kind: "invalid_state", message: "this agent is closed. Make a new one." });
    run.attach = options.attach;
    this.#runs.push(run);
    return this.#queue.run(async () => {
      const unsubscribe = options.onEvent && this.events.subscribe(options.onEvent);
      this.approvals.attend(options.approvals === true);
      this.questions.attend(options.questions ?? false);
      try {
        const value = await work();
        if (this.#listenerFailure) throw this.#listenerFailure.thrown;
        return value;
      } catch (bug) {
        // Undo would otherwise take the turn to be still running.
        await run.recorder?.end();
        throw bug;
      } finally {
        this.#runs.shift();
        this.approvals.deferTo = undefined;
        this.#listenerFailure = undefined;
        this.steering.abandon(run);
        unsubscribe?.();
        stopListening();
      }
    });
  }

  /** Does work beside the queue. Of its events only notices are heard, since the rest would pass for the active run's. */
  async runAside<T>(
    conversation: Conversation,
    prompt: string,
    signal: AbortSignal | undefined,
    work: (run: Run) => Promise<T>,
  ): Promise<T> {
    const run = this.create(conversation, prompt, (event) =>
      event.kind === "notice" ? this.events.emit(event) : undefined,
    );
    const stopListening = onAbort(signal, () => run.halt(ABORTED));
    if (this.#closed) run.halt(ABORTED);
    this.#asides.add(run);
    try {
      return await work(run);
    } finally {
      this.#asides.delete(run);
      stopListening();
      await run.recorder?.end();
    }
  }

  /** Halts every run, later ones too, and calls `afterwards` once they have all ended. */
  close(afterwards: () => Promise<void>): Promise<void> {
    this.#closed = true;
    for (const run of [...this.#runs, ...this.#asides]) run.halt(ABORTED);
    return this.#queue.run(afterwards);
  }

  /** The run ends in order, and then rejects. Between runs there is no promise to reject. */
  #haltForListener(thrown: unknown): void {
    if (!this.active) throw thrown;
    this.#listenerFailure ??= { thrown };
    this.active.halt({ kind: "internal_error", message: `a listener threw: ${messageOf(thrown)}` });
  }
}
