import { fail } from "../../domain/result.js";
import type { JsonObject } from "../../ports/message.js";
import type { Result } from "../../ports/result.js";
import type { SchemaValidator } from "../../ports/tool.js";
import { type FileProblem, readTextFile } from "../base/files/text-file.js";

/** Reads JSON as people type it: with a BOM, CRLF, comments or trailing commas. */
export async function readJsonFile(path: string): Promise<Result<unknown, FileProblem>> {
  const text = readTextFile(path);
  if (!text.ok) return text;
  const { parseJsonc } = await import("./parse-jsonc.js");
  const parsed = parseJsonc(text.value, path);
  if (!parsed.ok) return fail({ missing: false, message: parsed.error });
  return parsed.value === undefined ? fail({ missing: false, message: `${path} is empty` }) : parsed;
}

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
  return violations.value.length === 0 ? read : fail(`${path} is not valid:\n  ${violations.value.join("\n  ")}`);
}
