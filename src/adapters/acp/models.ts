import type { SessionConfigOption } from "@agentclientprotocol/sdk";
import { modelName } from "../../domain/conversation/usage.js";
import type { ModelCard, ModelDirectory } from "../../ports/model.js";
import { describeCard } from "../repl/describe-cost.js";

export const MODEL_OPTION = "model";

/** The listed models whose provider has a credential or needs none, and `current` if that holds for it too. */
export async function usableModels(models: ModelDirectory, current: ModelCard): Promise<ModelCard[]> {
  const cards = including(current, models.cards());
  const usable = new Set<string>();
  for (const provider of new Set(cards.map((card) => card.provider))) {
    if (await models.isUsable(provider)) usable.add(provider);
  }
  return cards.filter(({ provider }) => usable.has(provider));
}

/** The current model is listed even without a credential, since a selector must hold its own value. */
export function modelOption(current: ModelCard, usable: readonly ModelCard[]): SessionConfigOption {
  const options = including(current, usable).map((card) => ({
    value: modelName(card),
    name: modelName(card),
    description: usable.includes(card) ? describeCard(card) : "No credential",
  }));
  const currentValue = modelName(current);
  return { id: MODEL_OPTION, name: "Model", category: "model", type: "select", currentValue, options };
}

function including(card: ModelCard, cards: readonly ModelCard[]): readonly ModelCard[] {
  return cards.some((other) => modelName(other) === modelName(card)) ? cards : [card, ...cards];
}
