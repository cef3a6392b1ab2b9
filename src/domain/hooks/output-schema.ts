import type { RunError } from "../../ports/events.js";
import type { JsonObject } from "../../ports/message.js";
import type { Result } from "../../ports/result.js";
import type { SchemaValidator } from "../../ports/tool.js";
import { fail, messageOf, ok } from "../result.js";
import type { RunHook } from "../run/run-hook.js";
import { isStandardSchema, jsonSchemaOf, parseWith, type Schema, type SchemaConverter } from "../standard-schema.js";

const MAX_CORRECTIONS = 3;
const SCHEMA_ROOTS = ["type", "properties", "enum", "const", "$ref", "anyOf", "oneOf", "allOf"];

/** The JSON in an answer, without the code fence that models like to add. It is not reformatted, so numbers stay exact. */
export function jsonText(answer: string): string {
  const text = answer.trim();
  return /^```\w*\n([\s\S]*)\n```$/.exec(text)?.[1]?.trim() ?? text;
}

/** Why a JSON Schema can't judge answers, as the end of a sentence about it. Undefined if it can. */
export async function flawOf(schema: JsonObject, validator: SchemaValidator): Promise<string | undefined> {
  // A wrapper or a misspelt keyword would let every answer pass.
  if (!SCHEMA_ROOTS.some((keyword) => keyword in Object(schema)))
    return `has none of ${SCHEMA_ROOTS.join(", ")} at its root.`;
  const tried = await validator.violations(schema, null, { formats: true });
  return tried.ok ? undefined : `is unusable: ${tried.error}`;
}

/** Holds one run's answer to a schema. An answer that fails goes back to the model, a few times. */
export class OutputCheck implements RunHook {
  /** The value of the answer that passed. */
  output: unknown;
  readonly #jsonSchema: JsonObject;

  /** Throws if the schema can't be shown to a model. */
  constructor(
    private readonly schema: Schema,
    private readonly validator: SchemaValidator,
    convert?: SchemaConverter,
  ) {
    this.#jsonSchema = jsonSchemaOf(schema, convert);
  }

  /** What to add to the prompt. */
  get instruction(): string {
    return `Your final answer must be only a JSON value that passes this JSON Schema:\n${JSON.stringify(this.#jsonSchema)}`;
  }

  /** Finds a flaw in the schema before a request is paid for. */
  async checkSchema(): Promise<Result<void, RunError>> {
    const flaw = isStandardSchema(this.schema) ? undefined : await flawOf(this.schema, this.validator);
    return flaw ? fail({ kind: "invalid_state", message: `the output schema ${flaw}` }) : ok();
  }

  async beforeSettle(answer: string, corrections: number): Promise<Result<string | undefined, RunError>> {
    const parsed = await this.#parse(answer);
    if (parsed.ok) {
      this.output = parsed.value;
      return ok(undefined);
    }
    const list = parsed.error.join("\n");
    if (corrections < MAX_CORRECTIONS) return ok(`That answer fails the schema:\n${list}\n${this.instruction}`);
    const message = `no answer passed the output schema in ${corrections + 1} tries:\n${list}`;
    return fail({ kind: "model_failed", code: "output_schema", message });
  }

  async #parse(answer: string): Promise<Result<unknown, readonly string[]>> {
    let value: unknown;
    try {
      value = JSON.parse(jsonText(answer));
    } catch (thrown) {
      return fail([`it is not JSON: ${messageOf(thrown)}`]);
    }
    if (isStandardSchema(this.schema)) return parseWith(this.schema, value);
    const violations = await this.validator.violations(this.schema, value, { formats: true });
    if (!violations.ok) return fail([violations.error]);
    return violations.value.length === 0 ? ok(value) : fail(violations.value);
  }
}
