import type { Word } from "../../ports/command-parser.js";

/**
 * Stands for text that only running the command would tell. It is a character, so that the known text around it can
 * still be read, as in `env A=$B make` or `sh -c "cd $dir && make"`.
 */
export const UNKNOWN = "\uFFFF";

export function isKnown(text: string): boolean {
  return !text.includes(UNKNOWN);
}

export function toWord(text: string): Word {
  return isKnown(text) ? text : undefined;
}

/** Quotes a word for a shell. */
export function quote(text: string): string {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}
