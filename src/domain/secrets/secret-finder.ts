import { findLabelledValues, findPasswordSettings, findVariableLines, unfinishedValueIn } from "./assignments.js";
import type { KnownSecrets } from "./known-secrets.js";
import { longWords } from "./long-words.js";
import { findPrivateKeys } from "./private-keys.js";
import { merged, type Span } from "./span.js";
import { MAX_TOKEN_LENGTH, TokenShapes } from "./token-shapes.js";

/** Finds every kind of secret in a text, in time that grows linearly with its length. */
export class SecretFinder {
  readonly #shapes = new TokenShapes();

  constructor(private readonly known: KnownSecrets) {}

  /** In order, and apart. */
  find(text: string): Span[] {
    const { known } = this;
    const inWord = (word: Span) => [
      ...this.#shapes.find(text, word),
      ...findLabelledValues(text, word),
      ...known.findKeyLines(text, word),
    ];
    return merged([
      ...known.findValues(text),
      ...known.findWeakValues(text),
      ...findVariableLines(text),
      ...findPasswordSettings(text),
      ...findPrivateKeys(text).flatMap(({ lines }) => lines),
      ...longWords(text).flatMap(inWord),
    ]);
  }

  /** How much of a text is settled: no text that follows can make a secret of anything in that part. */
  settledLength(text: string): number {
    const ending = text.slice(-MAX_TOKEN_LENGTH);
    const line = ending.slice(ending.lastIndexOf("\n") + 1);
    const word = line.slice(line.lastIndexOf(" ") + 1);
    return Math.min(
      this.known.unfinishedIn(text),
      text.length - line.length + (unfinishedValueIn(line) ?? line.length),
      text.length - word.length + (this.#shapes.unfinishedIn(word) ?? word.length),
    );
  }
}
