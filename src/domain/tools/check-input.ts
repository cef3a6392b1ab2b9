import type { JsonObject } from "../../ports/message.js";
import type { Result } from "../../ports/result.js";
import type { SchemaValidator, Tool } from "../../ports/tool.js";
import { fail, ok } from "../result.js";
import { coerceInput, withoutPlaceholders } from "./coerce-input.js";

interface CheckedInput {
  /** Plain JSON, for hooks and the user. */
  readonly input: JsonObject;
  /** For the tool: with its own schema's defaults and transforms applied. */
  readonly parsed: JsonObject;
}

/** Checks a call's input. If that fails, it tries again with values of the wrong JSON type corrected. */
export async function checkInput(
  tool: Tool,
  given: JsonObject,
  validator: SchemaValidator,
): Promise<Result<CheckedInput>> {
  const asGiven = await check(tool, given, validator);
  return asGiven.ok ? asGiven : check(tool, coerceInput(tool.inputSchema, given), validator);
}

async function check(tool: Tool, input: JsonObject, validator: SchemaValidator): Promise<Result<CheckedInput>> {
  if (tool.parse) {
    // A schema that coerces would read a null as 0 or "null". It gets a copy, since it may write its defaults in.
    const parsed = await tool.parse(withoutPlaceholders(tool.inputSchema, input) as JsonObject);
    return parsed.ok ? ok({ input, parsed: parsed.value as JsonObject }) : invalid(parsed.error);
  }
  const violations = await validator.violations(tool.inputSchema, input);
  if (!violations.ok) return fail(`the tool's schema is unusable: ${violations.error}`);
  return violations.value.length === 0 ? ok({ input, parsed: input }) : invalid(violations.value);
}

function invalid(issues: readonly string[]) {
  return fail(`invalid input.\n${issues.join("\n")}`);
}
