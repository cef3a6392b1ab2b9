import { setImmediate } from "node:timers/promises";

const SLICE_MS = 20;

/** Lets long work share the event loop with the terminal and with other agents, and be stopped. */
export class TimeSlices {
  #start = performance.now();

  constructor(private readonly signal: AbortSignal) {}

  isSpent(): boolean {
    return performance.now() - this.#start >= SLICE_MS;
  }

  /** Throws once the signal has fired. */
  async next(): Promise<void> {
    await setImmediate();
    this.signal.throwIfAborted();
    this.#start = performance.now();
  }
}
