/** A symbol at run time. It is typed as a class because that is the one identifier from which inversify infers `T`. */
export type Token<T> = abstract new () => T;

/** A service whose code loads on first use. Calling it again gives the same one. */
export type Lazy<T> = () => Promise<T>;

/** What something needs from the container, by the names under which it gets them. */
export type Needs = Readonly<Record<string, Token<unknown>>>;

export type Resolved<N extends Needs> = { readonly [Name in keyof N]: N[Name] extends Token<infer T> ? T : never };

/** Binds a token to a singleton that is made from other tokens' values. */
export type Provide = <T, const N extends Needs>(
  token: Token<T>,
  needs: N,
  make: (values: Resolved<N>) => NoInfer<T>,
) => void;

/** A group of bindings. */
export type Module = (provide: Provide) => void;

export function constant<T>(token: Token<T>, value: NoInfer<T>): Module {
  return (provide) => provide(token, {}, () => value);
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
