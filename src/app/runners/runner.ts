import type { Stop } from "../boot/context.js";
import type { Module, Needs, Resolved } from "../container/module.js";
import { TOKENS } from "../container/tokens.js";

/** An exit code, or a reason to stop. */
export type Outcome = Promise<number | Stop>;

/** The module that binds `Runner` to a function and what it needs. */
export function defineRunner<const N extends Needs>(needs: N, run: (deps: Resolved<N>) => Outcome): Module {
  return (provide) => provide(TOKENS.Runner, needs, (deps) => () => run(deps));
}
