import type { Options, ValidateFunction } from "ajv";
import { Ajv2019 } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import { fail, messageOf, ok } from "../../../domain/result.js";
import type { JsonObject } from "../../../ports/message.js";
import type { Result } from "../../../ports/result.js";

/** Lenient, since outside schemas carry keywords and formats of their own, and silent, since stdout is a protocol. */
export const AJV_OPTIONS: Options = {
  allErrors: true,
  ownProperties: true,
  strict: false,
  validateSchema: false,
  validateFormats: false,
  logger: false,
};

/** `$schema` is often absent or wrong, so the first dialect that fits is used. 2019-09 reads draft-07's tuples. */
const DIALECTS = [Ajv2020, Ajv2019];

/** Patterns from other languages hold escapes such as `\_`, which JavaScript refuses in Unicode mode. */
const UNICODE_PATTERNS = [true, false];

/**
 * Each schema gets an ajv of its own, so that ids can't clash and nothing outlives the returned function. Only the
 * given `formats` are checked.
 */
export function compileSchema(schema: JsonObject, formats?: Options["formats"]): Result<ValidateFunction> {
  const options = { ...AJV_OPTIONS, formats, validateFormats: formats !== undefined };
  const { $async: _wouldReturnPromises, ...synchronous } = schema;
  let cause = "";
  for (const unicodeRegExp of UNICODE_PATTERNS) {
    for (const Dialect of DIALECTS) {
      try {
        return ok(new Dialect({ ...options, unicodeRegExp }).removeKeyword("id").compile(synchronous));
      } catch (thrown) {
        cause ||= messageOf(thrown);
      }
    }
  }
  return fail(`the schema is unusable: ${cause}`);
}
