// inversify keeps its metadata through this, and leaves it to us to supply.
import "reflect-metadata/lite";
import { Container } from "inversify";
import type { Module, Needs, Provide, Resolved } from "./module.js";

/** A container with these modules' bindings, and its parent's. Nothing is made until something is resolved. */
export function createContainer(modules: readonly Module[], parent?: Container): Container {
  const container = new Container({ parent, jitless: true });
  const provide: Provide = (token, needs, make) => {
    const makeFrom = (...values: unknown[]) => make(byName(needs, values));
    container
      .bind(token)
      .toResolvedValue(makeFrom as never, Object.values(needs) as never)
      .inSingletonScope();
  };
  for (const module of modules) module(provide);
  return container;
}

export function resolveNeeds<const N extends Needs>(container: Container, needs: N): Resolved<N> {
  const values = Object.values(needs).map((token) => container.get(token));
  return byName(needs, values);
}

function byName<N extends Needs>(needs: N, values: readonly unknown[]): Resolved<N> {
  return Object.fromEntries(Object.keys(needs).map((name, index) => [name, values[index]])) as Resolved<N>;
}
