import type { ValidateFunction } from "ajv";

/** Keyed by `JSON.stringify(schema)`. The build replaces this module with ajv's code for the built-in schemas. */
export const PRECOMPILED: ReadonlyMap<string, ValidateFunction> = new Map();
