import { showPath, type Violation, violationsOf } from "../base/validation/violation.js";
import { isSettings } from "./settings.schema.js";

type Path = readonly string[];

export interface Dropped {
  readonly path: Path;
  readonly reason: string;
}

/** Removes from a settings object whatever the schema refuses, and says why, once for each part. */
export function validParts(value: object): { kept: unknown; dropped: Dropped[] } {
  if (isSettings(value)) return { kept: value, dropped: [] };
  const dropped = new Map<string, Dropped>();
  for (const violation of violationsOf(isSettings.errors)) {
    const path = partToDrop(violation);
    const subject = path.length === violation.path.length ? "it" : showPath(path);
    const key = JSON.stringify(path);
    if (!dropped.has(key)) dropped.set(key, { path, reason: `${violation.text}, so ${subject} is ignored` });
  }
  return { kept: without(value, [], dropped), dropped: [...dropped.values()] };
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
