import type { Socket } from "node:net";

/** Joins two connections. Either may end its writing and go on reading, and an error on one ends both. */
export function splice(a: Socket, b: Socket): void {
  for (const [from, to] of [
    [a, b],
    [b, a],
  ] as const) {
    from.allowHalfOpen = true;
    from.setNoDelay().unref();
    from.on("error", () => to.destroy()).pipe(to);
    from.on("close", () => to.destroySoon());
    if (from.destroyed) to.destroy();
  }
}
