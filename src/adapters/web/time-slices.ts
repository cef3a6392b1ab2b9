import { setImmediate } from "node:timers/promises";

const SLICE_MS = 20;

/** Lets long work share the event loop with the terminal and with other agents, and be stopped. */
export class TimeSlices {
  readonly #began = performance.now();
  #start = this.#began;

  constructor(
    private readonly signal: AbortSignal,
    private readonly limitMs: number,
  ) {}

  isSpent(): boolean {
    return performance.now() - this.#start >= SLICE_MS;
  }

  /** Throws once the signal has fired or the time is up. */
  async pauseIfSpent(): Promise<void> {
    if (!this.isSpent()) return;
    await setImmediate();
    this.signal.throwIfAborted();
    this.#start = performance.now();
    if (this.#start - this.#began > this.limitMs) {
      throw new Error(`it took longer than ${this.limitMs / 1000} s. Download the page with a command instead`);
    }
  }
}
