import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import type { FromSchema, JSONSchema } from "json-schema-to-ts";
import type { JsonObject } from "../ports/message.js";
import type { Result } from "../ports/result.js";
import { isObject } from "./json.js";
import { fail, messageOf, ok } from "./result.js";

/** A JSON Schema, or a Standard Schema such as zod's, Valibot's or ArkType's. */
export type Schema = JsonObject | StandardSchemaV1;

/** The type of the values that a schema gives. */
export type ValueOf<S> = S extends StandardSchemaV1
  ? StandardSchemaV1.InferOutput<S>
  : S extends JSONSchema
    ? FromSchema<S>
    : JsonObject;

/** Gives the JSON Schema of a Standard Schema that can't give its own, if it knows how. */
export type SchemaConverter = (schema: StandardSchemaV1) => JsonObject | undefined;

const MAX_ISSUES = 20;
/** These have zod, Valibot and ArkType leave out what JSON Schema can't express. Parsing still applies it. */
const LENIENT = { unrepresentable: "any", errorMode: "ignore", fallback: ({ base }: JsonObject) => base };

export function isStandardSchema(schema: unknown): schema is StandardSchemaV1 {
  if (!("~standard" in Object(schema))) return false;
  // The JSON Schema that zod makes has a hidden link back to the schema that it was made from.
  return Object.getPrototypeOf(schema) !== Object.prototype || Object.keys(Object(schema)).includes("~standard");
}

/** What the model is shown of a schema. Throws if there is no way to tell. */
export function jsonSchemaOf(schema: Schema, convert?: SchemaConverter): JsonObject {
  if (!isStandardSchema(schema)) return schema;
  const { jsonSchema, vendor } = schema["~standard"] as Partial<StandardJSONSchemaV1.Props>;
  try {
    const converted = jsonSchema?.input({ target: "draft-2020-12", libraryOptions: LENIENT }) ?? convert?.(schema);
    if (!converted) throw new Error("it doesn't implement Standard JSON Schema");
    const { $schema: _, ...described } = converted;
    return withRootInline(described);
  } catch (cause) {
    const problem = `this ${vendor} schema can't be shown to a model: ${messageOf(cause)}`;
    throw new TypeError(`${problem}. Use types that JSON has, or give a JSON Schema`, { cause });
  }
}

/** A named or recursive type may come as a reference to its definition, and providers want a tool's type at the root. */
function withRootInline(schema: JsonObject): JsonObject {
  const { $ref, ...rest } = schema;
  const definitions = Object.entries(isObject(schema.$defs) ? schema.$defs : {});
  const [, root] = definitions.find(([name]) => $ref === `#/$defs/${name}`) ?? [];
  return isObject(root) ? { ...root, ...rest } : schema;
}

/** The value with its defaults and transforms applied, or one line for each issue. */
export async function parseWith(schema: StandardSchemaV1, value: unknown): Promise<Result<unknown, readonly string[]>> {
  const parsed = await schema["~standard"].validate(value);
  return parsed.issues ? fail(Array.from(parsed.issues, lineOf).slice(0, MAX_ISSUES)) : ok(parsed.value);
}

function lineOf({ path = [], message }: StandardSchemaV1.Issue): string {
  const keys = Array.from(path, (step) => String(typeof step === "object" ? step.key : step));
  return keys.length > 0 ? `${keys.join(".")}: ${message}` : message;
}
