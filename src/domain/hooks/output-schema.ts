import type { JsonObject } from "../../ports/message.js";
import type { Result } from "../../ports/result.js";
import type { SchemaValidator } from "../../ports/tool.js";
import { fail, messageOf, ok } from "../result.js";
import type { RunHook } from "../run/run-hook.js";

const MAX_CORRECTIONS = 3;

/** What to add to the prompt. */
export function schemaInstruction(schema: JsonObject): string {
  return `Your final answer must be only a JSON value that passes this JSON Schema:\n${JSON.stringify(schema)}`;
}

/** The JSON in an answer, without the code fence that models like to add. It is not reformatted, so numbers stay exact. */
export function jsonText(answer: string): string {
  const text = answer.trim();
  return /^```\w*\n([\s\S]*)\n```$/.exec(text)?.[1]?.trim() ?? text;
}

/** Sends an answer that fails the schema back to the model, a few times. */
export function outputSchemaHook(schema: JsonObject, validator: SchemaValidator): RunHook {
  async function problemsIn(answer: string): Promise<Result<readonly string[]>> {
    try {
      return validator.violations(schema, JSON.parse(jsonText(answer)));
    } catch (thrown) {
      return ok([`it is not JSON: ${messageOf(thrown)}`]);
    }
  }
  return {
    async beforeSettle(answer, corrections) {
      const problems = await problemsIn(answer);
      if (!problems.ok)
        return fail({ kind: "invalid_state", message: `the output schema is unusable: ${problems.error}` });
      if (problems.value.length === 0) return ok(undefined);
      const list = problems.value.join("\n");
      if (corrections < MAX_CORRECTIONS)
        return ok(`That answer fails the schema:\n${list}\n${schemaInstruction(schema)}`);
      return fail({
        kind: "model_failed",
        message: `no answer passed the output schema in ${corrections + 1} tries:\n${list}`,
      });
    },
  };
}
