import { BEAT_MS } from "./layout.js";

/** Paces a loop that looks at Redis: once a beat, or at once when there is news. */
export class Alarm {
  #rung = false;
  #wake = () => {};

  ring(): void {
    this.#rung = true;
    this.#wake();
  }

  /** Resolves to whether a whole beat has passed. A ring since the last wait ends it at once. */
  async wait(): Promise<boolean> {
    let timer: NodeJS.Timeout | undefined;
    if (!this.#rung) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        timer = setTimeout(resolve, BEAT_MS);
      });
    }
    clearTimeout(timer);
    const wasQuiet = !this.#rung;
    this.#rung = false;
    return wasQuiet;
  }
}
