import type { ErrorObject } from "ajv";
import { oneLine } from "../../../domain/text/clip.js";
import { revealed } from "../../../domain/text/printable.js";

export interface Violation {
  /** The keys and indexes that lead to the offending value. */
  readonly path: readonly string[];
  readonly isUnknownKey: boolean;
  readonly text: string;
}

type Params = ErrorObject["params"];

/** Where ajv's own message leaves out the one thing needed to fix the value. */
const WORDINGS: Readonly<Record<string, (params: Params) => string>> = {
  required: () => "is required",
  additionalProperties: () => "is not a known property",
  unevaluatedProperties: () => "is not a known property",
  "false schema": () => "is not allowed here",
  minLength: ({ limit }) => (limit === 1 ? "must not be empty" : `must have at least ${limit} characters`),
  type: (params) => `must be ${[params.type].flat().join(" or ")}`,
  const: (params) => `must be ${JSON.stringify(params.allowedValue)}`,
  enum: (params) => `must be one of ${params.allowedValues.map((value: unknown) => JSON.stringify(value)).join(", ")}`,
};

export function violationsOf(errors: readonly ErrorObject[] | null | undefined, limit?: number): Violation[] {
  // An `if` error only repeats that its branch failed.
  return (errors ?? [])
    .filter((error) => error.keyword !== "if")
    .slice(0, limit)
    .map(violationOf);
}

function violationOf({ instancePath, keyword, params, message }: ErrorObject): Violation {
  const unknownKey = params.additionalProperty ?? params.unevaluatedProperty;
  const key = keyword === "required" ? params.missingProperty : unknownKey;
  const path = instancePath.split("/").slice(1).map(unescapePointer);
  if (key !== undefined) path.push(key);
  const wording = oneLine(WORDINGS[keyword]?.(params) ?? message ?? "is invalid", 400);
  return { path, isUnknownKey: unknownKey !== undefined, text: `${showPath(path)} ${revealed(wording)}` };
}

function unescapePointer(step: string): string {
  return step.replaceAll("~1", "/").replaceAll("~0", "~");
}

/** As in `items[2].title`. */
export function showPath(path: readonly string[]): string {
  const steps = path.map((step) => (/^\d+$/.test(step) ? `[${step}]` : `.${step}`));
  return revealed(oneLine(steps.join("").replace(/^\./, ""), 160)) || "the value";
}
