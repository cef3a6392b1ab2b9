import type { Options } from "ajv";

/** Lenient, since outside schemas carry keywords and formats of their own, and silent, since stdout is a protocol. */
export const AJV_OPTIONS: Options = {
  allErrors: true,
  ownProperties: true,
  strict: false,
  validateSchema: false,
  validateFormats: false,
  logger: false,
};
