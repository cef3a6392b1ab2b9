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
  id: () => Date.now().toString(36) + randomDigits() + randomDigits(),
  fraction: () => Math.random(),
};

function randomDigits(): string {
  return Math.floor(Math.random() * 36 ** 4)
    .toString(36)
    .padStart(4, "0");
}
