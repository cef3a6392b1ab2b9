// Builders for our own JSON Schemas. Each also gives the TypeScript type of the values that the schema accepts.
const OPTIONAL = Symbol("optional");

export interface Schema<T = unknown> {
  readonly [keyword: string]: unknown;
  /** For the type checker only. Never set. */
  readonly "~type"?: T;
}

export type Infer<S> = S extends Schema<infer T> ? T : never;
export type Optional<T = unknown> = Schema<T> & { readonly [OPTIONAL]: true };
export type Fields = Readonly<Record<string, Schema>>;

type ObjectOf<F> = { [K in keyof F as F[K] extends Optional ? never : K]: Infer<F[K]> } & {
  [K in keyof F as F[K] extends Optional ? K : never]?: Infer<F[K]>;
};
type UnionOf<Tag extends string, V> = { [K in keyof V]: Record<Tag, K> & ObjectOf<V[K]> }[keyof V];

export const text: Schema<string> = { type: "string" };
export const flag: Schema<boolean> = { type: "boolean" };
export const number: Schema<number> = { type: "number" };
export const amount: Schema<number> = { type: "number", minimum: 0 };
export const anyObject: Schema<Record<string, unknown>> = { type: "object" };

export const integer = (minimum: number): Schema<number> => ({ type: "integer", minimum });
export const matching = ({ source }: RegExp): Schema<string> => ({ type: "string", pattern: source });
export const oneOf = <const T>(values: readonly T[]): Schema<T> => ({ enum: [...values] });
export const listOf = <T>(items: Schema<T>): Schema<readonly T[]> => ({ type: "array", items });
export const optional = <T>(schema: Schema<T>): Optional<T> => ({ ...schema, [OPTIONAL]: true });

/** Requires each field that isn't `optional`, and allows unknown keys. */
export function object<F extends Fields>(properties: F): Schema<ObjectOf<F>> {
  const required = Object.entries(properties).flatMap(([name, field]) => (OPTIONAL in field ? [] : [name]));
  return { type: "object", properties, required };
}

/** Requires only the named fields, and refuses unknown keys. For what a person writes, and may misspell. */
export function closedObject(properties: Fields, required: readonly string[] = []): Schema {
  return { type: "object", properties, ...(required.length > 0 && { required }), additionalProperties: false };
}

/** A discriminated union: the value of the field `tag` selects the other fields. */
export function union<Tag extends string, V extends Record<string, Fields>>(
  tag: Tag,
  variants: V,
): Schema<UnionOf<Tag, V>> {
  const branches = Object.entries(variants).map(([name, fields]) => object({ [tag]: { const: name }, ...fields }));
  return { type: "object", discriminator: { propertyName: tag }, oneOf: branches };
}
