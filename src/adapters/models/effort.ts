import { mayThink } from "../../domain/model-call/model-card.js";
import type { Effort, ModelCard } from "../../ports/model.js";

const LEVELS: readonly Effort[] = ["none", "low", "medium", "high", "xhigh", "max"];
const BUDGETS = { none: 0, low: 2048, medium: 8192, high: 16_384, xhigh: 24_576, max: 24_576 };

/** The lowest level of the model's that is at least the wanted one, else its highest. None if it can't think. */
export function effortFor(card: ModelCard, wanted: Effort | undefined): Effort | undefined {
  const { efforts = LEVELS } = card;
  if (!wanted || !mayThink(card)) return undefined;
  const offered = LEVELS.filter((level) => efforts.includes(level));
  return offered.find((level) => LEVELS.indexOf(level) >= LEVELS.indexOf(wanted)) ?? offered.at(-1);
}

/** Thinking counts against the output limit, so a quarter of that is kept for the answer. */
export function thinkingBudget(effort: Effort, maxTokens: number): number {
  return Math.min(BUDGETS[effort], Math.floor(maxTokens * 0.75));
}
