// Every stored record passes through these checks on each resume, so they are plain functions with nothing to load.
import { isObject } from "../../../domain/json.js";

export type Check = (value: unknown) => boolean;

export const text: Check = (value) => typeof value === "string";
export const number: Check = (value) => typeof value === "number";
export const flag: Check = (value) => typeof value === "boolean";

export function optional(check: Check): Check {
  return (value) => value === undefined || check(value);
}

export function listOf(check: Check): Check {
  return (value) => Array.isArray(value) && value.every(check);
}

export function oneOf(...allowed: unknown[]): Check {
  return (value) => allowed.includes(value);
}

/** Allows further fields. */
export function shape(fields: Record<string, Check>): Check {
  return (value) => {
    if (!isObject(value)) return false;
    for (const name in fields) if (!fields[name]?.(value[name])) return false;
    return true;
  };
}

export function variants(tag: string, checks: Record<string, Check>): Check {
  const byTag = new Map<unknown, Check>(Object.entries(checks));
  return (value) => isObject(value) && (byTag.get(value[tag])?.(value) ?? false);
}
