import { fail, messageOf, ok } from "../../../domain/result.js";
import type { JsonObject } from "../../../ports/message.js";
import type { Result } from "../../../ports/result.js";
import type { SchemaValidator } from "../../../ports/tool.js";
import type { Validator } from "./own-validators.js";
import { PRECOMPILED } from "./precompiled.js";
import { violationsOf } from "./violation.js";

const MAX_LINES = 20;
/** Wording a violation costs far more than finding it. */
const MAX_WORDED = 1000;
const MAX_CACHED = 64;

/** Keyed by the schema's text and shared by all agents, since a server passes equal schemas for each agent. */
const cache = new Map<string, Result<Validator>>();

export function createValidator(): SchemaValidator {
  const [plain, withFormats] = [oncePerSchema(compile), oncePerSchema(compileWithFormats)];
  return {
    async violations(schema, value, { formats } = {}) {
      const validate = await (formats ? withFormats : plain)(schema);
      return validate.ok ? violationLines(validate.value, value) : validate;
    },
  };
}

async function compile(schema: JsonObject): Promise<Result<Validator>> {
  const text = JSON.stringify(schema);
  if (PRECOMPILED[text]) return ok(PRECOMPILED[text]);
  const { compileSchema } = await import("./compile-schema.js");
  const compiled = cache.get(text) ?? compileSchema(schema);
  if (cache.size >= MAX_CACHED) cache.clear();
  cache.set(text, compiled);
  return compiled;
}

/** An unknown format is ignored. */
async function compileWithFormats(schema: JsonObject): Promise<Result<Validator>> {
  const { compileSchema } = await import("./compile-schema.js");
  const { fullFormats } = await import("ajv-formats/dist/formats.js");
  return compileSchema(schema, fullFormats);
}

function oncePerSchema(make: typeof compile): typeof compile {
  const made = new WeakMap<JsonObject, ReturnType<typeof compile>>();
  return (schema) => {
    const making = made.get(schema) ?? make(schema);
    made.set(schema, making);
    return making;
  };
}

function violationLines(validate: Validator, value: unknown): Result<string[]> {
  try {
    const found = validate(value) ? [] : violationsOf(validate.errors, MAX_WORDED);
    const lines = [...new Set(found.map((violation) => violation.text))];
    const surplus = lines.splice(MAX_LINES).length;
    const atLeast = found.length === MAX_WORDED ? "at least " : "";
    return ok(surplus > 0 ? [...lines, `and ${atLeast}${surplus} more`] : lines);
  } catch (thrown) {
    // A schema that refers to itself without end compiles, and only fails here.
    return fail(`the schema is unusable: ${messageOf(thrown)}`);
  }
}
