import type { JsonObject } from "../../ports/message.js";
import { isObject, isTooDeep, parseJson } from "../json.js";

/**
 * Corrects what a model wrote in the wrong JSON type, where the schema leaves only one meaning: `"1"` for 1, `"false"`
 * for false, 1 for `"1"`, a list as its JSON text, or null for an argument that is left out. The rest stays as it is.
 */
export function coerceInput(schema: JsonObject, input: JsonObject): JsonObject {
  return coerce(input, schema, schema) as JsonObject;
}

/** A copy without the nulls that stand for an optional property, which is how OpenAI's strict mode leaves one out. */
export function withoutPlaceholders(schema: unknown, value: unknown): unknown {
  const { items, properties, required } = Object(schema);
  if (Array.isArray(value)) return value.map((item) => withoutPlaceholders(items, item));
  if (!isObject(value)) return value;
  const entries = Object.entries(value).flatMap(([name, item]) => {
    const property = properties?.[name];
    const refusesNull = typeof property?.type === "string" && property.type !== "null";
    const isPlaceholder = item === null && refusesNull && !required?.includes(name);
    return isPlaceholder ? [] : [[name, withoutPlaceholders(property, item)]];
  });
  return Object.fromEntries(entries);
}

function coerce(value: unknown, given: unknown, root: JsonObject): unknown {
  const options = optionsOf(given, root);
  const fitting = options.filter((option) => typesOf(option).some((type) => hasType(value, type)));
  if (fitting.length > 1) return value;
  if (fitting[0]) return coerceParts(value, fitting[0], root);
  const readings = options.flatMap((option) =>
    typesOf(option).flatMap((type) => {
      const converted = convert(value, type);
      return hasType(converted, type) ? [coerceParts(converted, option, root)] : [];
    }),
  );
  return new Set(readings).size === 1 ? readings[0] : value;
}

function coerceParts(value: unknown, schema: JsonObject, root: JsonObject): unknown {
  if (Array.isArray(value)) return value.map((item) => coerce(item, schema.items, root));
  if (typeof value === "string" && Array.isArray(schema.enum)) {
    const [only, ...others] = schema.enum.filter((choice) => String(choice).toLowerCase() === value.toLowerCase());
    return others.length === 0 ? (only ?? value) : value;
  }
  if (!isObject(value)) return value;
  const { properties, additionalProperties } = schema;
  const entries = Object.entries(value).flatMap(([name, item]) => {
    const property = isObject(properties) && Object.hasOwn(properties, name) ? properties[name] : additionalProperties;
    return item === null && !allowsNull(property, root) ? [] : [[name, coerce(item, property, root)]];
  });
  return Object.fromEntries(entries);
}

/** An empty schema allows any value. */
function allowsNull(schema: unknown, root: JsonObject): boolean {
  return optionsOf(schema, root).some((option) => {
    const isOpen = !option.type && !option.enum && !option.allOf && (option.const ?? null) === null;
    return isOpen || typesOf(option).includes("null");
  });
}

/** The alternatives that a schema allows, with references to its own definitions followed. */
function optionsOf(schema: unknown, root: JsonObject, levelsLeft = 8): JsonObject[] {
  if (!isObject(schema) || levelsLeft === 0) return [];
  const path = typeof schema.$ref === "string" ? schema.$ref.split("/").slice(1) : undefined;
  const inner = path
    ? [path.reduce<unknown>((node, step) => Object(node)[step], root)]
    : (schema.anyOf ?? schema.oneOf);
  if (schema.type || !Array.isArray(inner)) return [schema];
  return inner.flatMap((option) => optionsOf(option, root, levelsLeft - 1));
}

function typesOf({ type, enum: choices }: JsonObject): readonly unknown[] {
  return type ? [type].flat() : Array.isArray(choices) ? choices.map(typeOf) : [];
}

function typeOf(value: unknown): string {
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}

function hasType(value: unknown, type: unknown): boolean {
  if (type === "integer") return Number.isInteger(value);
  return type === typeOf(value);
}

/** Undefined where digits could be lost or invented, as with 1.10 or an id of 20 digits. */
function convert(value: unknown, type: unknown): unknown {
  if (type === "string") return Number.isSafeInteger(value) || typeof value === "boolean" ? String(value) : undefined;
  if (typeof value !== "string" || type === "null") return undefined;
  const parsed = parseJson(type === "boolean" ? value.toLowerCase() : value);
  const isInexact = typeof parsed === "number" && Math.abs(parsed) > Number.MAX_SAFE_INTEGER;
  return isInexact || isTooDeep(parsed) ? undefined : parsed;
}
