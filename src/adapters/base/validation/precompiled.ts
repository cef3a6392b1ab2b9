import type { Validator } from "./own-validators.js";

/** Keyed by `JSON.stringify(schema)`. The build fills it with ajv's code for our tools' and files' schemas. */
export const PRECOMPILED: Readonly<Record<string, Validator>> = {};
