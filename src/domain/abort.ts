import type { Clock } from "../ports/clock.js";
import type { RunError } from "../ports/events.js";

export const ABORTED: RunError = { kind: "aborted", message: "stopped before it finished." };

/** One listener serves each signal, because a team's many waits would trip Node's leak warning. */
const waiting = new WeakMap<AbortSignal, Set<() => void>>();

/** Acts when the signal fires, or now if it has. Returns a function that stops listening. */
export function onAbort(signal: AbortSignal | undefined, act: () => void): () => void {
  if (signal?.aborted) act();
  if (!signal || signal.aborted) return () => {};
  const acts = waiting.get(signal) ?? listenTo(signal);
  acts.add(act);
  return () => void acts.delete(act);
}

function listenTo(signal: AbortSignal): Set<() => void> {
  const acts = new Set<() => void>();
  waiting.set(signal, acts);
  signal.addEventListener("abort", () => {
    for (const act of acts) act();
  });
  return acts;
}

/** Settles with the work, or with undefined as soon as the signal fires. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, resolve as () => void);
    work.then(resolve, reject).then(stopListening);
  });
}

/** Waits, or ends early when the signal fires. */
export async function delay(clock: Clock, ms: number, signal: AbortSignal): Promise<void> {
  let cancel = () => {};
  const elapsed = new Promise<void>((resolve) => {
    cancel = clock.after(ms, resolve);
  });
  await unlessAborted(elapsed, signal);
  cancel();
}

/** Settles with the work, or with undefined once the time is up. */
export async function withinTime<T>(work: Promise<T>, clock: Clock, ms: number): Promise<T | undefined> {
  const deadline = new AbortController();
  const cancel = clock.after(ms, () => deadline.abort());
  return unlessAborted(work, deadline.signal).finally(cancel);
}
