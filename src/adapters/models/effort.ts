import { mayThink } from "../../domain/model-call/model-card.js";
import { EFFORTS, type Effort, type ModelCard } from "../../ports/model.js";

const BUDGETS = { none: 0, low: 2048, medium: 8192, high: 16_384, xhigh: 24_576, max: 24_576 };

/** The model's lowest level at or above the wanted one, or else its highest. Undefined if it can't think. */
export function effortFor(card: ModelCard, wanted: Effort | undefined): Effort | undefined {
  const { efforts = EFFORTS } = card;
  if (!wanted || !mayThink(card)) return undefined;
  const offered = EFFORTS.filter((level) => efforts.includes(level));
  return offered.find((level) => EFFORTS.indexOf(level) >= EFFORTS.indexOf(wanted)) ?? offered.at(-1);
}

/** Thinking counts against the output limit, so a quarter of that is kept for the answer. */
export function thinkingBudget(effort: Effort, maxTokens: number): number {
  return Math.min(BUDGETS[effort], Math.floor(maxTokens * 0.75));
}
