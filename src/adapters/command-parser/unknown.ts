import { UNKNOWN } from "../../domain/permissions/commands/placeholders.js";
import type { Word } from "../../ports/command-parser.js";

export { LISTED, TEMPORARY, UNKNOWN } from "../../domain/permissions/commands/placeholders.js";

export function isKnown(text: string): boolean {
  return !text.includes(UNKNOWN);
}

export function toWord(text: string): Word {
  return isKnown(text) ? text : undefined;
}
