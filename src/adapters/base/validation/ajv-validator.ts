import type { ValidateFunction } from "ajv";
import { fail, messageOf, ok } from "../../../domain/result.js";
import type { JsonObject } from "../../../ports/message.js";
import type { Result } from "../../../ports/result.js";
import type { SchemaValidator } from "../../../ports/tool.js";
import { PRECOMPILED } from "./precompiled.js";
import { type Violation, violationsOf } from "./violation.js";

const MAX_LINES = 20;
/** Wording a violation costs far more than finding it. */
const MAX_WORDED = 1000;
const MAX_RECENT = 64;

/** By their text, since a server that defines its tools for each agent passes equal schemas over and over. */
const recent = new Map<string, Result<ValidateFunction>>();

/** Ignores `format`: a tool's server is the judge of its own formats. */
export function createValidator(): SchemaValidator {
  return validatorWith(compile);
}

/** Also checks the standard formats, such as `date` and `email`. An unknown one is ignored. */
export function createFormatValidator(): SchemaValidator {
  return validatorWith(async (schema) => {
    const { compileSchema } = await import("./compile-schema.js");
    const { fullFormats } = await import("ajv-formats/dist/formats.js");
    return compileSchema(schema, fullFormats);
  });
}

function validatorWith(compileOne: typeof compile): SchemaValidator {
  const compiled = new WeakMap<JsonObject, Promise<Result<ValidateFunction>>>();
  return {
    async violations(schema, value) {
      const validate = compiled.get(schema) ?? compileOne(schema);
      compiled.set(schema, validate);
      const found = check(await validate, value, MAX_WORDED);
      if (!found.ok) return found;
      const lines = [...new Set(found.value.map((violation) => violation.text))];
      const surplus = lines.splice(MAX_LINES).length;
      const atLeast = found.value.length === MAX_WORDED ? "at least " : "";
      return ok(surplus > 0 ? [...lines, `and ${atLeast}${surplus} more`] : lines);
    },
  };
}

/** Every violation with its path, for a caller that keeps the valid parts of a value. */
export async function locateViolations(schema: JsonObject, value: unknown): Promise<Result<Violation[]>> {
  return check(await compile(schema), value);
}

async function compile(schema: JsonObject): Promise<Result<ValidateFunction>> {
  const text = JSON.stringify(schema);
  const ready = PRECOMPILED.get(text);
  if (ready) return ok(ready);
  const { compileSchema } = await import("./compile-schema.js");
  const compiled = recent.get(text) ?? compileSchema(schema);
  if (recent.size >= MAX_RECENT) recent.clear();
  recent.set(text, compiled);
  return compiled;
}

function check(validate: Result<ValidateFunction>, value: unknown, limit?: number): Result<Violation[]> {
  if (!validate.ok) return validate;
  try {
    return ok(validate.value(value) ? [] : violationsOf(validate.value.errors ?? [], limit));
  } catch (thrown) {
    // A schema that refers to itself without end compiles, and only fails here.
    return fail(`the schema is unusable: ${messageOf(thrown)}`);
  }
}
