// Validators for our own schemas. Only a `*.schema.ts` module may call these functions: the build replaces each such
// module with ajv's generated code, so this file and ajv's compiler are loaded only when running from source.
import { Ajv, type ErrorObject, type Options } from "ajv";
import { once } from "../../../domain/once.js";
import type { Schema } from "./builders.js";
import { AJV_OPTIONS } from "./compile-schema.js";

export interface Validator<T = unknown> {
  (value: unknown): value is T;
  /** The errors of the latest call. */
  errors?: ErrorObject[] | null;
}

/** Collects every error, to be worded by `violationsOf`. */
export function validator<T>(schema: Schema<T>, overrides?: Options): Validator<T> {
  const options = { ...AJV_OPTIONS, discriminator: true, ...overrides };
  const compiled = once(() => new Ajv(options).compile(schema));
  const validate: Validator<T> = (value): value is T => {
    const isValid = compiled()(value);
    validate.errors = compiled().errors;
    return isValid;
  };
  return Object.assign(validate, { buildInput: { schema, options } });
}

/** Only says yes or no, which takes less code and time. */
export function typeGuard<T>(schema: Schema<T>, overrides?: Options): Validator<T> {
  return validator(schema, { allErrors: false, messages: false, ownProperties: false, ...overrides });
}

/** A type guard for untrusted JSON. It deletes, in place, the keys that the schema doesn't name, and refuses Infinity. */
export function sanitizer<T>(schema: Schema<T>): Validator<T> {
  return typeGuard(schema, { removeAdditional: "all", strictNumbers: true });
}
