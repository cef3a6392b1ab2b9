import { isObject } from "../../domain/json.js";
import { messageOf } from "../../domain/result.js";

/** An error's message. The SDKs let Zod's errors through, whose own message is a page of JSON. */
export function errorMessageOf(error: unknown): string {
  const fields = invalidFields(error);
  if (!fields) return messageOf(error);
  if (fields.length === 0) return "the server's reply doesn't have the form that the protocol requires";
  return `the server's reply has no valid ${fields.join(" or ")}`;
}

/** The fields that a reply got wrong, or undefined if the error isn't about a reply's form. */
export function invalidFields(error: unknown): string[] | undefined {
  if (!isObject(error) || !Array.isArray(error.issues)) return undefined;
  const paths = error.issues.filter(isObject).map(({ path }) => [path].flat().join("."));
  return [...new Set(paths)].filter(Boolean);
}
