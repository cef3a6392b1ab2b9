/** Steering that waits for the next step. It accepts text only while some run will still read it. */
export class Inbox {
  #waiting: string[] = [];
  readonly #readers = new Set<object>();

  open(reader: object): void {
    this.#readers.add(reader);
  }

  post(text: string): boolean {
    if (this.#readers.size > 0) this.#waiting.push(text);
    return this.#readers.size > 0;
  }

  drain(): string[] {
    return this.#waiting.splice(0);
  }

  /** Checks and closes in one step, so nothing can slip in as a run ends. */
  closeIfEmpty(reader: object): boolean {
    if (this.#waiting.length === 0) this.close(reader);
    return this.#waiting.length === 0;
  }

  close(reader: object): void {
    this.#readers.delete(reader);
  }
}
