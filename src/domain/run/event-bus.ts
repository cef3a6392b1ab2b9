import type { Emit, RunListener } from "../../ports/events.js";

export class EventBus {
  #listeners: readonly RunListener[] = [];

  subscribe(listener: RunListener): () => void {
    this.#listeners = [...this.#listeners, listener];
    return () => {
      this.#listeners = this.#listeners.filter((other) => other !== listener);
    };
  }

  readonly emit: Emit = (event) => {
    let waits: unknown[] | undefined;
    for (const listener of this.#listeners) {
      const wait = listener(event);
      if ((wait as Partial<PromiseLike<unknown>> | undefined)?.then) waits = [...(waits ?? []), wait];
    }
    return waits && Promise.all(waits).then(() => {});
  };
}
