import { setImmediate as settle } from "node:timers/promises";

/** A clock that moves only when it is told to. */
export function manualClock() {
  const timers = new Set<{ at: number; act(): void }>();
  let now = Date.UTC(2020, 0);
  const dueBy = (end) => [...timers].filter(({ at }) => at <= end).sort((a, b) => a.at - b.at)[0];
  return {
    now: () => now,
    today: () => "2020-01-01",
    after(ms, act) {
      const timer = { at: now + ms, act };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
    /** Fires each timer at its time, and lets what it starts finish, unless that waits for I/O. */
    async advance(ms) {
      const end = now + ms;
      for (let timer = dueBy(end); timer; timer = dueBy(end)) {
        timers.delete(timer);
        now = Math.max(now, timer.at);
        timer.act();
        await settle();
      }
      now = end;
    },
    /** Moves on with no timer firing, as when a machine sleeps. */
    skip(ms) {
      now += ms;
    },
  };
}
