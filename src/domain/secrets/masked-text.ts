import type { Result } from "../../ports/result.js";
import { fail, ok } from "../result.js";
import { merged, occurrences, replaceSpans, type Span } from "./span.js";

/** Stands where a secret was. */
export const MASK = "[masked by indusagi]";

export function countMasks(text: string): number {
  return occurrences(text, MASK).length;
}

/** One mask in a text, and the part of its line that tells it from the others. */
interface Place {
  readonly line: string;
  /** The last name that is assigned to before the mask, such as `DB_PASSWORD`. */
  readonly label: string;
}

/** A file's text as the model sees it, which can put the secrets back into a changed copy. */
export class MaskedText {
  readonly text: string;
  readonly #secrets: readonly string[];

  constructor(original: string, secrets: readonly Span[]) {
    // A file may quote the mask itself, which then stands for itself.
    const spans = merged([...secrets, ...occurrences(original, MASK)]);
    this.text = replaceSpans(original, spans, MASK);
    this.#secrets = spans.map(({ start, end }) => original.slice(start, end));
  }

  get hasMasks(): boolean {
    return this.#secrets.length > 0;
  }

  /** Each mask gets the secret of the same line, or else of the same name. It fails if that leaves any doubt. */
  restore(changed: string): Result<string> {
    const [before, after] = [placesIn(this.text), placesIn(changed)];
    const restored = new Map<Place, string | undefined>();
    const unused = new Map(before.map((place, index) => [place, this.#secrets[index] ?? MASK]));
    for (const key of ["line", "label"] as const) {
      const sources = groupBy([...unused.keys()], key);
      const waiting = after.filter((place) => !restored.has(place) && place[key] !== "");
      for (const [text, places] of groupBy(waiting, key)) {
        const candidates = sources.get(text) ?? [];
        const secrets = candidates.map((place) => unused.get(place));
        const isOneSecret = new Set(secrets).size === 1;
        // Lines that look alike, such as a key's, can be matched in order only if all of them are still there.
        if (!isOneSecret && secrets.length !== places.length) continue;
        for (const [index, place] of places.entries()) restored.set(place, secrets[isOneSecret ? 0 : index]);
        for (const place of candidates) unused.delete(place);
      }
    }
    if (restored.size < after.length) {
      return fail(
        `"${MASK}" stands for a secret, and can only stay under the name that it has in this file. To copy or rename one, use a command that doesn't quote it, such as cp or sed.`,
      );
    }
    const [first = "", ...rest] = changed.split(MASK);
    return ok(first + after.map((place, index) => `${restored.get(place)}${rest[index]}`).join(""));
  }
}

const MAX_PLACE_LENGTH = 200;

function placesIn(text: string): Place[] {
  return occurrences(text, MASK).map(({ start, end }) => {
    const before =
      text
        .slice(Math.max(start - MAX_PLACE_LENGTH, 0), start)
        .split("\n")
        .at(-1) ?? "";
    const [after = ""] = text.slice(end, end + MAX_PLACE_LENGTH).split(/[\r\n]/);
    const names = before.replace(/:\/\/.*/, "").match(/[\w.-]+(?=["']?\s*[:=])/g);
    return { line: `${before}\n${after}`, label: names?.at(-1) ?? "" };
  });
}

function groupBy(places: readonly Place[], key: keyof Place): Map<string, Place[]> {
  const groups = new Map<string, Place[]>();
  for (const place of places) {
    if (!groups.get(place[key])?.push(place)) groups.set(place[key], [place]);
  }
  return groups;
}
