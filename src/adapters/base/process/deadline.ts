/** Waits for `event`, with a timeout. False if it timed out. */
export function within(ms: number, event: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms, false);
    void event.then(() => {
      clearTimeout(timer);
      resolve(true);
    });
  });
}
