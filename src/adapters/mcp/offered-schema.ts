import { isObject } from "../../domain/json.js";
import type { JsonObject } from "../../ports/message.js";
import { referredTo } from "./schema-reference.js";

const COMBINATORS = ["anyOf", "oneOf", "allOf"];
const REFUSED_AT_ROOT = [...COMBINATORS, "not", "enum", "const", "$ref", "$schema"];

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
