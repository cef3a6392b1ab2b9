import type { Clock, Randomness } from "../../ports/clock.js";

/** A longer timer would fire at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  today() {
    const now = new Date();
    return new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
  },
  after(ms, act) {
    const timer = setTimeout(act, Math.min(ms, MAX_TIMER_MS));
    return () => clearTimeout(timer);
  },
};

/** The ids sort by time. They are unique, not secret. */
export const systemRandomness: Randomness = {
  id: () => Date.now().toString(36) + Math.random().toString(36).slice(2, 10).padEnd(8, "0"),
  fraction: () => Math.random(),
};
