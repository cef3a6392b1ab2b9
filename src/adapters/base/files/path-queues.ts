import { SerialQueue } from "../../../domain/serial-queue.js";

/** A serial queue for each path that has work, forgotten once it is idle. */
export class PathQueues {
  readonly #busy = new Map<string, { readonly queue: SerialQueue; jobs: number }>();

  async run<T>(path: string, job: () => Promise<T>): Promise<T> {
    const entry = this.#busy.get(path) ?? { queue: new SerialQueue(), jobs: 0 };
    this.#busy.set(path, entry);
    entry.jobs++;
    try {
      return await entry.queue.run(job);
    } finally {
      if (--entry.jobs === 0) this.#busy.delete(path);
    }
  }
}
