import { count, formatBytes } from "../../../domain/text/amounts.js";
import { printable } from "../../../domain/text/printable.js";

/** What the user wrote, with each long paste kept apart so that it can be shown as a chip. */
export type Line = readonly (string | { readonly paste: string })[];

/** Matches a paste's chip. It captures, so `split` keeps the chips at the odd indexes. */
export const CHIP = /(\[paste \d+: \d+ lines?, [\d.]+ [KM]?B\])/;

const MAX_INLINE_LINES = 8;
const MAX_INLINE_LENGTH = 1000;

export function fullText(line: Line): string {
  return line.map((part) => (typeof part === "string" ? part : part.paste)).join("");
}

/** The line as the editor showed it. */
export function shownText(line: Line): string {
  return new Pastes().fold(line);
}

/** Text from the clipboard. A short paste is inserted as if it were typed. */
export function pasted(raw: string): Line {
  const text = raw.replace(/\r\n?/g, "\n");
  const short = text.length <= MAX_INLINE_LENGTH && lineCount(text) <= MAX_INLINE_LINES;
  return [short ? printable(text) : { paste: text }];
}

/** The pastes that the chips in the editor stand for. */
export class Pastes {
  readonly #byChip = new Map<string, string>();

  fold(line: Line): string {
    return line.map((part) => (typeof part === "string" ? part : this.#chipFor(part.paste))).join("");
  }

  unfold(text: string): Line {
    return text
      .split(CHIP)
      .filter(Boolean)
      .map((part) => {
        const paste = this.#byChip.get(part);
        return paste === undefined ? part : { paste };
      });
  }

  clear(): void {
    this.#byChip.clear();
  }

  #chipFor(paste: string): string {
    for (const [chip, known] of this.#byChip) if (known === paste) return chip;
    const size = `${count(lineCount(paste), "line")}, ${formatBytes(Buffer.byteLength(paste))}`;
    const chip = `[paste ${this.#byChip.size + 1}: ${size}]`;
    this.#byChip.set(chip, paste);
    return chip;
  }
}

export function lineCount(text: string): number {
  return text.trimEnd().split("\n").length;
}
