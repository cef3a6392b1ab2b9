/** The minimum time between frames that no key caused. */
const FRAME_MS = 25;

/** Decides when to draw: at once after a key, at a steady rate under a stream, and never when nothing changes. */
export class FrameClock {
  #immediate: NodeJS.Immediate | undefined;
  #timer: NodeJS.Timeout | undefined;
  #dueAt = Infinity;
  #drawnAt = 0;

  constructor(private readonly draw: () => void) {}

  /** Draws once the input that has already arrived is handled. */
  now(): void {
    this.#immediate ??= setImmediate(this.#tick);
  }

  soon(): void {
    this.after(Math.min(FRAME_MS, this.#drawnAt + FRAME_MS - Date.now()));
  }

  /** Draws after `ms`, unless a frame is due sooner. */
  after(ms: number): void {
    const dueAt = Date.now() + Math.max(0, ms);
    if (dueAt >= this.#dueAt) return;
    clearTimeout(this.#timer);
    this.#dueAt = dueAt;
    this.#timer = setTimeout(this.#tick, Math.max(0, ms));
  }

  cancel(): void {
    clearImmediate(this.#immediate);
    clearTimeout(this.#timer);
    this.#immediate = undefined;
    this.#dueAt = Infinity;
  }

  readonly #tick = (): void => {
    this.cancel();
    this.#drawnAt = Date.now();
    this.draw();
  };
}
