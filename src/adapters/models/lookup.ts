import { modelName } from "../../domain/conversation/usage.js";
import { fail, ok } from "../../domain/result.js";
import type { GuessedTrait, ModelCard } from "../../ports/model.js";
import type { Result } from "../../ports/result.js";
import type { Settings } from "../../ports/settings.js";
import { CATALOG, editToolOf, type Traits } from "./catalog.js";

/** A wrong guess is safe: the server's error corrects too large a window, and too small an output limit is raised. */
const FIRST_GUESS: Traits = { contextWindow: 128_000, maxOutputTokens: 8192 };
const GUESSED: readonly GuessedTrait[] = ["contextWindow", "maxOutputTokens", "thinking"];
/** What may follow a name without making it another model: a date or a revision. */
const SAME_MODEL = /^(-\d{4}-?\d\d-?\d\d)?(-v\d+(-\d+)?)?(-latest)?-$/;
export const SCRIPTED = "scripted";

/** The catalog with the user's entries merged in. */
export function knownCards(settings: Settings["providers"] = {}): readonly ModelCard[] {
  const cards = new Map(CATALOG.map((card) => [modelName(card), card]));
  for (const [provider, { models = [] }] of Object.entries(settings)) {
    for (const model of models) {
      const name = `${provider}/${model.id}`;
      // A user's alias overrides the same alias on another model.
      for (const [other, card] of cards) {
        const aliases = card.aliases?.filter((alias) => !model.aliases?.includes(alias));
        if (aliases) cards.set(other, { ...card, aliases });
      }
      const base = cards.get(name) ?? unlistedCard(provider, model.id);
      const guessed = base.guessed?.filter((trait) => model[trait] === undefined);
      cards.set(name, { ...base, ...model, provider, ...(guessed && { guessed }) });
    }
  }
  return [...cards.values()];
}

export function findCard(name: string, cards: readonly ModelCard[], providers: readonly string[]): Result<ModelCard> {
  const [, prefix = "", id = ""] = /^([^/]+)\/(.+)$/.exec(name) ?? [];
  const provider = prefix === "claude" && !providers.includes(prefix) ? "anthropic" : prefix;
  if (provider === SCRIPTED) {
    return ok({ provider, id, contextWindow: 200_000, maxOutputTokens: 32_000, price: { input: 0, output: 0 } });
  }
  if (providers.includes(provider)) {
    // Some ids begin with their own provider's name.
    const known = cards.find((card) => card.provider === provider && (card.id === id || card.id === name));
    return ok(known ?? unlistedCard(provider, id));
  }
  const card = cards.find((card) => card.aliases?.includes(name)) ?? cards.find((card) => card.id === name);
  if (card) return ok(card);
  if (provider) return fail(`unknown provider "${provider}" in "${name}". The providers are ${providers.join(", ")}`);

  const near = nearest(name, cards);
  const guess = near.length > 0 ? `Did you mean ${near.join(", ")}? ` : "";
  return fail(
    `unknown model "${name}". ${guess}\`indusagi models\` lists the catalog, and provider/id names any other`,
  );
}

/** Ranks by the share of letter pairs in common. */
function nearest(name: string, cards: readonly ModelCard[]): readonly string[] {
  const wanted = letterPairs(name);
  return [...new Set(cards.flatMap((card) => [card.id, ...(card.aliases ?? [])]))]
    .map((candidate) => {
      const pairs = letterPairs(candidate);
      const shared = [...pairs].filter((pair) => wanted.has(pair)).length;
      return { candidate, likeness: (2 * shared) / (pairs.size + wanted.size) };
    })
    .filter(({ likeness }) => likeness >= 0.35)
    .sort((a, b) => b.likeness - a.likeness)
    .slice(0, 3)
    .map(({ candidate }) => candidate);
}

function letterPairs(text: string): ReadonlySet<string> {
  const padded = ` ${text.toLowerCase()} `;
  return new Set(Array.from({ length: padded.length - 1 }, (_, index) => padded.slice(index, index + 2)));
}

/** The card of a model outside the catalog. An id that contains a known id, as clouds' ids do, gets its traits. */
function unlistedCard(provider: string, id: string): ModelCard {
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
