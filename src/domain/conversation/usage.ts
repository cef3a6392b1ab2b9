import type { Spending } from "../../ports/conversation.js";
import type { Usage } from "../../ports/message.js";
import type { ModelCard, Price, Rates } from "../../ports/model.js";

export const NOTHING_SPENT: Spending = { usage: { inputTokens: 0, outputTokens: 0 }, cost: 0 };

export function addSpending(a: Spending, b: Spending): Spending {
  const cacheReadTokens = (a.usage.cacheReadTokens ?? 0) + (b.usage.cacheReadTokens ?? 0);
  const cacheWriteTokens = (a.usage.cacheWriteTokens ?? 0) + (b.usage.cacheWriteTokens ?? 0);
  const usage = {
    inputTokens: a.usage.inputTokens + b.usage.inputTokens,
    outputTokens: a.usage.outputTokens + b.usage.outputTokens,
    ...(cacheReadTokens > 0 && { cacheReadTokens }),
    ...(cacheWriteTokens > 0 && { cacheWriteTokens }),
  };
  return { usage, cost: a.cost + b.cost };
}

/** All input, cached or not. */
export function promptTokens(usage: Usage): number {
  return usage.inputTokens + (usage.cacheReadTokens ?? 0) + (usage.cacheWriteTokens ?? 0);
}

export function totalTokens(usage: Usage): number {
  return promptTokens(usage) + usage.outputTokens;
}

/** The share of input that was read from the cache, from 0 to 1. */
export function cacheShare(usage: Usage): number {
  return (usage.cacheReadTokens ?? 0) / (promptTokens(usage) || 1);
}

/** The rates for a request with this much input. */
export function ratesAt(price: Price, inputTokens: number): Required<Rates> {
  const rates = price.above && inputTokens > price.above.inputTokens ? price.above : price;
  const { input, output, cacheRead = input, cacheWrite = input } = rates;
  return { input, output, cacheRead, cacheWrite };
}

/** What one request cost in US dollars, if the model has a price. */
export function costOf(usage: Usage, { price }: ModelCard): number | undefined {
  if (!price) return undefined;
  const rates = ratesAt(price, promptTokens(usage));
  const perMillion =
    usage.inputTokens * rates.input +
    usage.outputTokens * rates.output +
    (usage.cacheReadTokens ?? 0) * rates.cacheRead +
    (usage.cacheWriteTokens ?? 0) * rates.cacheWrite;
  return perMillion / 1_000_000;
}

export function modelName({ provider, id }: ModelCard): string {
  return `${provider}/${id}`;
}
