import { ContainerModule } from "inversify";
import type { Lazy, Token } from "./tokens.js";

type Tokens<Values extends readonly unknown[]> = { readonly [Index in keyof Values]: Token<Values[Index]> };

/** Binds a token to a singleton that is made from other tokens' values. */
export type Provide = <T, const Needs extends readonly unknown[] = []>(
  token: Token<T>,
  needs: Tokens<Needs>,
  make: (...values: Needs) => NoInfer<T>,
) => void;

export function defineModule(declare: (provide: Provide) => void): ContainerModule {
  return new ContainerModule(({ bind }) => {
    declare((token, needs, make) => {
      bind(token)
        .toResolvedValue(make as never, [...needs] as never)
        .inSingletonScope();
    });
  });
}

type AsyncMethods<Port> = { [Name in keyof Port]: (...args: never[]) => Promise<unknown> };

/** Stands in for a port whose methods are all asynchronous, and loads the adapter when one is first called. */
export function lazyPort<Port extends AsyncMethods<Port>>(load: Lazy<Port>, methods: readonly (keyof Port)[]): Port {
  const forward =
    (name: keyof Port) =>
    async (...args: never[]) =>
      (await load())[name](...args);
  return Object.fromEntries(methods.map((name) => [name, forward(name)])) as Port;
}
