import { oneLine } from "../../../domain/text/clip.js";
import { printable } from "../../../domain/text/printable.js";

export const TAB = "    ";

/** Untrusted text as lines that are safe to draw. */
export function linesOf(text: string): string[] {
  return printable(text).replaceAll("\t", TAB).split("\n");
}

/** Untrusted text as one short line that is safe to draw. */
export function label(text: string): string {
  return oneLine(printable(text), 400);
}
