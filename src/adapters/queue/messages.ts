import { ABORTED } from "../../domain/abort.js";
import { parseJson } from "../../domain/json.js";
import type { RunError } from "../../ports/events.js";
import type { TaskOutcome } from "../../ports/executor.js";
import type { Validator } from "../base/validation/own-validators.js";

export * from "./messages.schema.js";

/** The value, stripped of unknown keys, or undefined if it is invalid. */
export function sanitize<T>(isValid: Validator<T>, value: unknown): T | undefined {
  return isValid(value) ? value : undefined;
}

export function decode<T>(isValid: Validator<T>, json: string | null): T | undefined {
  return sanitize(isValid, parseJson(json ?? ""));
}

export const STOPPED: TaskOutcome = { text: "", error: ABORTED };

export function failure(kind: RunError["kind"], message: string): TaskOutcome {
  return { text: "", error: { kind, message } };
}

/** An interrupted job may be sent again, and must then run again. */
export function isInterruption({ error }: TaskOutcome): boolean {
  return error?.kind === "aborted" || error?.kind === "cost_budget" || error?.kind === "invalid_state";
}
