import { isObject } from "../../domain/json.js";
import { fail, ok } from "../../domain/result.js";
import type { JsonObject } from "../../ports/message.js";
import type { Result } from "../../ports/result.js";

const TYPES: readonly unknown[] = ["object", "array", "string", "number", "integer", "boolean", "null"];
const MAX_DEPTH = 64;

type Repair = (value: unknown, repair: (schema: unknown) => unknown, root: JsonObject) => unknown;

const one: Repair = (value, repair) => repair(value);
const list: Repair = (value, repair) => (Array.isArray(value) && value.length > 0 ? value.map(repair) : undefined);
const named: Repair = (value, repair) =>
  isObject(value) ? Object.fromEntries(Object.entries(value).map(([name, item]) => [name, repair(item)])) : undefined;
const only =
  (type: string): Repair =>
  (value) =>
    typeof value === type ? value : undefined;

const array: Repair = (value) => (Array.isArray(value) ? value : undefined);
const amount: Repair = (value) => (Number.isInteger(value) && Number(value) >= 0 ? value : undefined);
const each = (keywords: string, repair: Repair) =>
  Object.fromEntries(keywords.split(" ").map((keyword) => [keyword, repair]));

/** Repairs by keyword, for forms in old drafts and hand-written schemas that make a provider refuse the request. */
const REPAIRS = new Map<string, Repair>(
  Object.entries({
    ...each("properties patternProperties dependentSchemas $defs definitions", named),
    ...each("additionalProperties unevaluatedProperties propertyNames contains then else", one),
    ...each("anyOf oneOf allOf prefixItems", list),
    ...each("minimum maximum exclusiveMinimum exclusiveMaximum", only("number")),
    ...each("minLength maxLength minItems maxItems minProperties maxProperties", amount),
    ...each("description title format $comment", only("string")),
    ...each("uniqueItems deprecated readOnly writeOnly", only("boolean")),
    examples: array,
    multipleOf: (value) => (typeof value === "number" && value > 0 ? value : undefined),
    items: (value, repair) => repair(Array.isArray(value) ? { anyOf: value } : value),
    type: (value) => (isType(value) ? value : undefined),
    required: (value) =>
      Array.isArray(value) ? [...new Set(value.filter((name) => typeof name === "string"))] : undefined,
    enum: (value) => (Array.isArray(value) && value.length > 0 ? value : undefined),
    $ref: (value, _repair, root) => (referredTo(value, root) === undefined ? undefined : value),
    pattern: (value) => (isRegExp(value) ? value : undefined),
  } satisfies Record<string, Repair>),
);
const COMBINATORS = ["anyOf", "oneOf", "allOf"];
const REFUSED_AT_ROOT = [...COMBINATORS, "not", "enum", "const", "$ref", "$schema"];

/** The schema that calls are validated against. Repairs only loosen it, and the server validates again. */
export function repairedSchema(given: unknown): Result<JsonObject> {
  const schema = given ?? {};
  if (!isObject(schema) || ![schema.type ?? "object"].flat().includes("object")) {
    return fail("its input schema doesn't describe an object");
  }
  return ok({ ...repairedNode(schema, schema, 0), type: "object" });
}

function repairedNode(schema: JsonObject, root: JsonObject, depth: number): JsonObject {
  const repair = (child: unknown) => {
    if (typeof child === "boolean") return child;
    return isObject(child) && depth < MAX_DEPTH ? repairedNode(child, root, depth + 1) : {};
  };
  const entries = Object.entries(schema).map(([keyword, value]) => {
    const repairKeyword = REPAIRS.get(keyword);
    return [keyword, repairKeyword ? repairKeyword(value, repair, root) : value] as const;
  });
  const repaired = Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  return [repaired.type].flat().includes("array") ? { ...repaired, items: repaired.items ?? {} } : repaired;
}

function isType(value: unknown): boolean {
  const types = [value].flat();
  return types.length > 0 && TYPES.filter((type) => types.includes(type)).length === types.length;
}

/** Servers in other languages write patterns such as `(?P<name>...)`. */
function isRegExp(pattern: unknown): boolean {
  try {
    return typeof pattern === "string" && Boolean(new RegExp(pattern));
  } catch {
    return false;
  }
}

/** The schema that the model sees. Providers want plain properties at the root, so alternatives are merged. */
export function offeredSchema(schema: JsonObject): JsonObject {
  const parts = partsOf(schema, schema, new Set());
  const declared = new Map<string, unknown[]>();
  for (const [name, property] of parts.flatMap(({ properties }) => Object.entries(properties ?? {}))) {
    declared.set(name, [...(declared.get(name) ?? []), property]);
  }
  const properties = [...declared].map(([name, forms]) => [name, forms.length === 1 ? forms[0] : { anyOf: forms }]);
  const kept = Object.entries(schema).filter(([keyword]) => !REFUSED_AT_ROOT.includes(keyword));
  return { ...Object.fromEntries(kept), properties: Object.fromEntries(properties) };
}

/** A schema, and all that it combines or refers to. */
function partsOf(part: unknown, root: JsonObject, seen: Set<unknown>): JsonObject[] {
  if (!isObject(part) || seen.has(part)) return [];
  seen.add(part);
  const children = [referredTo(part.$ref, root), ...COMBINATORS.flatMap((keyword) => part[keyword])];
  return [part, ...children.flatMap((child) => partsOf(child, root, seen))];
}

/** Resolves a pointer within the schema. External references resolve to undefined. */
function referredTo(reference: unknown, root: JsonObject): unknown {
  const [start, ...path] = String(reference).split("/");
  const step = (node: unknown, key: string) => (node as JsonObject | null | undefined)?.[key];
  return start === "#" ? path.reduce<unknown>(step, root) : undefined;
}
