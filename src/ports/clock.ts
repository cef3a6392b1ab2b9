export interface Clock {
  /** Epoch milliseconds. */
  now(): number;
  /** The local date, as `YYYY-MM-DD`. */
  today(): string;
  /** Returns a function that cancels the timer. */
  after(ms: number, act: () => void): () => void;
}

export interface Randomness {
  /** Unique, at most 20 characters of `[a-z0-9]`. */
  id(): string;
  /** From 0 up to 1. */
  fraction(): number;
}
