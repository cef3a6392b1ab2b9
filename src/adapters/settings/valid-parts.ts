import { locateViolations } from "../base/validation/ajv-validator.js";
import { showPath, type Violation } from "../base/validation/violation.js";
import { SETTINGS_SCHEMA } from "./schema.js";

type Path = readonly string[];

export interface Dropped {
  readonly path: Path;
  readonly reason: string;
}

/** Removes from a settings object whatever the schema refuses, and says why, once for each part. */
export async function validParts(value: object): Promise<{ kept: unknown; dropped: Dropped[] }> {
  const violations = await locateViolations(SETTINGS_SCHEMA, value);
  if (!violations.ok) throw new Error(violations.error);

  const dropped = new Map<string, Dropped>();
  for (const violation of violations.value) {
    const path = partToDrop(violation);
    const subject = path.length === violation.path.length ? "it" : showPath(path);
    const key = JSON.stringify(path);
    if (!dropped.has(key)) dropped.set(key, { path, reason: `${violation.text}, so ${subject} is ignored` });
  }
  return { kept: dropped.size === 0 ? value : without(value, [], dropped), dropped: [...dropped.values()] };
}

/** A server, hook or provider goes whole: half of one would run another command, or send a key to another host. */
function partToDrop({ path, isUnknownKey }: Violation): Path {
  const [section, , field] = path;
  if (section === "providers" && field !== "models") return path.slice(0, 2);
  if (section === "webSearch") return path.slice(0, 1);
  if (isUnknownKey) return path;
  if (section === "providers") return path.slice(0, 4);
  if (section === "mcpServers") return path.slice(0, 2);
  return path.slice(0, 3);
}

function without(value: unknown, path: Path, dropped: ReadonlyMap<string, Dropped>): unknown {
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value)
    .filter(([key]) => !dropped.has(JSON.stringify([...path, key])))
    .map(([key, item]) => [key, without(item, [...path, key], dropped)] as const);
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}
