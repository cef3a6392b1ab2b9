import { isObject } from "../../domain/json.js";
import type { JsonObject } from "../../ports/message.js";

/** Keywords that some provider refuses in a strict schema. They only narrow a value, and we check them ourselves. */
const DROPPED =
  /^(\$schema|default|format|pattern|multipleOf|uniqueItems|(exclusiveM|m)(in|ax)imum|(min|max)(Length|Items))$/;
const KEPT = /^(type|title|description|enum|items|properties|required|additionalProperties)$/;

/**
 * A schema in the subset that providers can enforce, or undefined if that would change what it allows. With
 * `nullable`, as OpenAI demands, every property is required and an optional one may be null.
 */
export function strictSchema(schema: unknown, optional: "nullable" | "absent"): JsonObject | undefined {
  if (!isObject(schema) || typeof schema.type !== "string") return undefined;
  const entries = Object.entries(schema).filter(([keyword]) => !DROPPED.test(keyword));
  if (!entries.every(([keyword]) => KEPT.test(keyword))) return undefined;
  const kept = Object.fromEntries(entries);
  if (schema.type === "array") {
    const items = strictSchema(schema.items, optional);
    return items && { ...kept, items };
  }
  if (schema.type !== "object") return kept;
  if (schema.additionalProperties !== false || !isObject(schema.properties)) return undefined;

  const properties: [string, JsonObject][] = [];
  for (const [name, property] of Object.entries(schema.properties)) {
    const strict = strictSchema(property, optional);
    if (!strict) return undefined;
    properties.push([name, optional === "nullable" && !requiredIn(schema).includes(name) ? orNull(strict) : strict]);
  }
  const required = optional === "nullable" ? properties.map(([name]) => name) : requiredIn(schema);
  return { ...kept, properties: Object.fromEntries(properties), required };
}

export function requiredIn({ required }: JsonObject): readonly unknown[] {
  return Array.isArray(required) ? required : [];
}

function orNull(schema: JsonObject): JsonObject {
  return {
    ...schema,
    type: [schema.type, "null"],
    ...(Array.isArray(schema.enum) && { enum: [...schema.enum, null] }),
  };
}
