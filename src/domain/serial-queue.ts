/** Runs jobs one at a time, in the order given. A job that throws doesn't stop the next. */
export class SerialQueue {
  #last: Promise<unknown> = Promise.resolve();

  run<T>(job: () => Promise<T>): Promise<T> {
    const outcome = this.#last.then(job);
    this.#last = outcome.then(
      () => {},
      () => {},
    );
    return outcome;
  }
}
