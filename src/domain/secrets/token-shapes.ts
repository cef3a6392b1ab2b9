import { SECRETLINT_SHAPES } from "./secretlint-shapes.js";
import { isAlphanumeric, type Span } from "./span.js";
import { isMadeUp } from "./values.js";

interface Shape {
  /** Every match begins with one of these. */
  readonly prefixes: readonly string[];
  readonly pattern: string;
}

/** Common tokens that secretlint's recommended rules lack. */
const FURTHER_SHAPES: readonly Shape[] = [
  { prefixes: ["sk-"], pattern: "sk-(?:ant-[a-z]+\\d\\d|or-v1|proj|svcacct|admin)-[\\w-]{40,}" },
  { prefixes: ["sk_live_", "rk_live_"], pattern: "[sr]k_live_[A-Za-z0-9]{24,}" },
  { prefixes: ["AIza"], pattern: "AIza[\\w-]{35}(?![\\w-])" },
  { prefixes: ["ya29."], pattern: "ya29\\.[\\w.-]{60,}" },
  { prefixes: ["GOCSPX-"], pattern: "GOCSPX-[\\w-]{28}" },
  { prefixes: ["pypi-AgE"], pattern: "pypi-AgE[\\w-]{50,}" },
  { prefixes: ["rubygems_"], pattern: "rubygems_[0-9a-f]{48}" },
  { prefixes: ["AGE-SECRET-KEY-1"], pattern: "AGE-SECRET-KEY-1[A-Z0-9]{58}" },
];

/** A pattern sees no more than this, which keeps the search linear whatever the pattern is. */
export const MAX_TOKEN_LENGTH = 2048;

/** Finds the tokens that services issue, by their shape. A pattern is compiled when its prefix is first seen. */
export class TokenShapes {
  readonly #shapes: readonly Shape[] = [...FURTHER_SHAPES, ...SECRETLINT_SHAPES];
  readonly #prefixes = this.#shapes.flatMap(({ prefixes }) => prefixes);
  readonly #anyPrefix = new RegExp(this.#prefixes.join("|").replaceAll(".", "\\."), "g");
  readonly #matchers = new Map<string, RegExp>();

  /** `word` is a stretch of the text with no space in it. */
  find(text: string, word: Span): Span[] {
    const spans: Span[] = [];
    const part = text.slice(word.start, word.end);
    const prefixes = this.#anyPrefix;
    prefixes.lastIndex = 0;
    for (let found = prefixes.exec(part); found; found = prefixes.exec(part)) {
      if (!beginsWord(part, found.index)) continue;
      const token = this.#matcherFor(found[0]).exec(part.slice(found.index, found.index + MAX_TOKEN_LENGTH))?.[0];
      if (!token) continue;
      prefixes.lastIndex = found.index + token.length;
      if (!isMadeUp(token)) spans.push({ start: word.start + found.index, end: word.start + prefixes.lastIndex });
    }
    return spans;
  }

  /** Where a token begins that more text might complete. `word` ends the text so far. */
  unfinishedIn(word: string): number | undefined {
    for (let start = 0; start < word.length; start++) {
      if (!beginsWord(word, start)) continue;
      const rest = word.slice(start);
      if (this.#prefixes.some((prefix) => rest.startsWith(prefix) || prefix.startsWith(rest))) return start;
    }
    return undefined;
  }

  #matcherFor(prefix: string): RegExp {
    const compiled = this.#matchers.get(prefix);
    if (compiled) return compiled;
    const shapes = this.#shapes.filter(({ prefixes }) => prefixes.some((other) => other.startsWith(prefix)));
    const matcher = new RegExp(`^(?:${shapes.map(({ pattern }) => pattern).join("|")})`);
    this.#matchers.set(prefix, matcher);
    return matcher;
  }
}

/** An escape such as `\n` or `%20`, or a colour code, ends in a letter or a digit that is no part of the next word. */
function beginsWord(text: string, index: number): boolean {
  if (!isAlphanumeric(text[index - 1])) return true;
  return /(?:\\[nrt]|%[0-9A-F]{2}|\[[\d;]*[mK])$/.test(text.slice(Math.max(index - 12, 0), index));
}
