import type { GuessedTrait, ModelCard } from "../../ports/model.js";
import { CATALOG, editToolOf, type Traits } from "./catalog.js";

/** A wrong guess is safe: the server's error corrects too large a window, and too small an output limit is raised. */
const FIRST_GUESS: Traits = { contextWindow: 128_000, maxOutputTokens: 8192 };
const GUESSED: readonly GuessedTrait[] = ["contextWindow", "maxOutputTokens", "thinking"];
/** What may follow a name without making it another model: a date or a revision. */
const SAME_MODEL = /^(-\d{4}-?\d\d-?\d\d)?(-v\d+(-\d+)?)?(-latest)?-$/;

/** The card of a model outside the catalog. An id that contains a known id, as clouds' ids do, gets its traits. */
export function unlistedCard(provider: string, id: string): ModelCard {
  const words = `-${normalise(id)}-`;
  const [relative] = CATALOG.filter((card) => words.includes(`-${baseName(card)}-`)).sort(
    (a, b) =>
      baseName(b).length - baseName(a).length || Number(b.provider === provider) - Number(a.provider === provider),
  );
  if (!relative) return { provider, id, ...FIRST_GUESS, ...editToolOf(id), guessed: GUESSED };

  const { aliases: _, price, ...traits } = relative;
  const suffix = words.split(`-${baseName(relative)}`).at(-1) ?? "";
  // A variant such as `-pro` may cost many times more, and a model on the user's own machine has no list price.
  const isSamePrice = SAME_MODEL.test(suffix) && CATALOG.some((card) => card.provider === provider);
  return { ...traits, provider, id, ...(isSamePrice && price && { price }), guessed: GUESSED };
}

/** The id without its vendor or region prefix. */
function baseName({ id }: ModelCard): string {
  return normalise(id.replace(/^.*\/|^([a-z]+\.)+/g, ""));
}

function normalise(id: string): string {
  return id.toLowerCase().replace(/[^a-z\d]+/g, "-");
}
