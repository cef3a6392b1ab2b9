import { revealed } from "../../../domain/text/printable.js";
import type { Row } from "../text/row.js";
import { span, type Tone } from "../text/span.js";
import { TAB } from "../text/untrusted-text.js";

/** By a diff line's sign. */
export const TONES: Readonly<Record<string, readonly [line: Tone, word: Tone]>> = {
  "+": ["good", "addedWord"],
  "-": ["bad", "removedWord"],
};
export const LONGEST_COMPARED = 2000;
const WORDS = /[\p{L}\p{M}\p{N}_]+|[\s\S]/gu;

/** Where some lines were replaced by as many, each one's counterpart, by index. */
export function pairUp(lines: readonly string[]): Map<number, string | undefined> {
  const partners = new Map<number, string | undefined>();
  const signs = lines.map((line) => line.charAt(0) || " ").join("");
  for (const { 1: removed = "", 2: added = "", index } of signs.matchAll(/(-+)(\+*)/g)) {
    if (removed.length !== added.length) continue;
    for (let at = index; at < index + removed.length; at++) {
      partners.set(at, lines[at + removed.length]).set(at + removed.length, lines[at]);
    }
  }
  return partners;
}

/** A diff line without its sign. The words in which it differs from its partner stand out. */
export function withChangedWords(line: string, partner: string | undefined): Row {
  const [lineTone, wordTone] = TONES[line.charAt(0)] ?? [];
  if (partner === undefined || Math.max(line.length, partner.length) > LONGEST_COMPARED)
    return [span(contentOf(line), lineTone)];
  const own = contentOf(line).match(WORDS) ?? [];
  const other = contentOf(partner).match(WORDS) ?? [];
  const shorter = Math.min(own.length, other.length);
  let start = 0;
  let end = 0;
  while (start < shorter && own[start] === other[start]) start++;
  while (end < shorter - start && own.at(-1 - end) === other.at(-1 - end)) end++;
  const [same, changed, rest] = [own.slice(0, start), own.slice(start, own.length - end), own.slice(own.length - end)];
  const related = [...same, ...rest].join("").trim() !== "";
  return [
    span(same.join(""), lineTone),
    span(changed.join(""), related ? wordTone : lineTone),
    span(rest.join(""), lineTone),
  ];
}

/** The user may be asked to approve this, so control characters are shown. */
function contentOf(line: string): string {
  return revealed(line.slice(1).replace(/\r$/, "")).replaceAll("\t", TAB);
}
