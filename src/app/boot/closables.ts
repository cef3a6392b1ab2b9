export type Closable = () => unknown;

/** Runs and removes each closable, the latest first. A failure is swallowed, so that it never masks the run's outcome. */
export async function closeAll(closables: Closable[]): Promise<void> {
  for (let close = closables.pop(); close; close = closables.pop()) {
    await Promise.resolve()
      .then(close)
      .catch(() => {});
  }
}
