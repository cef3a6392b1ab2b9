import type { RunEvent, RunListener } from "../../ports/events.js";

export class EventBus {
  #listeners: readonly RunListener[] = [];

  subscribe(listener: RunListener): () => void {
    this.#listeners = [...this.#listeners, listener];
    return () => {
      this.#listeners = this.#listeners.filter((other) => other !== listener);
    };
  }

  /** Delivers at once. Returns a promise only if a listener asks for time. */
  readonly emit = (event: RunEvent): void | Promise<void> => {
    let waits: Promise<void>[] | undefined;
    for (const listener of this.#listeners) {
      const wait = listener(event);
      if (wait) waits = [...(waits ?? []), wait];
    }
    return waits && Promise.all(waits).then(() => {});
  };
}
