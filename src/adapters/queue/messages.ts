import { parseJson } from "../../domain/json.js";
import type { Validator } from "../base/validation/own-validators.js";

export * from "./messages.schema.js";

/** The value, stripped of unknown keys, or undefined if it is invalid. */
export function sanitize<T>(isValid: Validator<T>, value: unknown): T | undefined {
  return isValid(value) ? value : undefined;
}

export function decode<T>(isValid: Validator<T>, json: string | null): T | undefined {
  return sanitize(isValid, parseJson(json ?? ""));
}
