/** Waits for `event`, but no longer than `ms`. True if it happened. */
export function within(ms: number, event: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms, false);
    void event.then(() => {
      clearTimeout(timer);
      resolve(true);
    });
  });
}
