import type { GuessedTrait, ModelCard } from "../../ports/model.js";

export function isGuessed({ guessed }: ModelCard, trait: GuessedTrait): boolean {
  return guessed?.includes(trait) ?? false;
}

/** False only for a model that is known to have no reasoning effort. */
export function mayThink(card: ModelCard): boolean {
  return card.thinking !== undefined || isGuessed(card, "thinking");
}
