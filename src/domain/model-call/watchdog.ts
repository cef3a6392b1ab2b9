import type { Clock } from "../../ports/clock.js";

/** Barks once, after a stretch without a sign of life. Feeding it is cheap enough for every delta. */
export class Watchdog {
  #fedAt: number;
  #held = false;
  #cancel: () => void;

  constructor(
    private readonly clock: Clock,
    private readonly idleMs: number,
    private readonly bark: () => void,
  ) {
    this.#fedAt = clock.now();
    this.#cancel = clock.after(idleMs, () => this.#check());
  }

  feed(): void {
    this.#fedAt = this.clock.now();
  }

  /** Time spent waiting for our own reader is not the model's silence. */
  async hold(wait: Promise<unknown>): Promise<void> {
    this.#held = true;
    await wait;
    this.#held = false;
    this.feed();
  }

  stop(): void {
    this.#cancel();
  }

  #check(): void {
    const leftMs = this.#held ? this.idleMs : this.#fedAt + this.idleMs - this.clock.now();
    if (leftMs > 0) this.#cancel = this.clock.after(leftMs, () => this.#check());
    else this.bark();
  }
}
