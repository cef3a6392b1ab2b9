import { readJsonFile } from "../adapters/settings/json-file.js";
import { fail, ok } from "../domain/result.js";
import type { JsonObject } from "../ports/message.js";
import type { Result } from "../ports/result.js";
import type { SchemaValidator } from "../ports/tool.js";

/** Reads a JSON file that a person wrote, and checks it against a schema. */
export async function readCheckedJson(
  path: string,
  schema: JsonObject,
  validator: SchemaValidator,
): Promise<Result<unknown>> {
  const read = await readJsonFile(path);
  if (!read.ok) return fail(read.error.message);
  const violations = await validator.violations(schema, read.value);
  if (!violations.ok) return violations;
  return violations.value.length === 0
    ? ok(read.value)
    : fail(`${path} is not valid:\n  ${violations.value.join("\n  ")}`);
}
