import type { RunError } from "../../ports/events.js";
import type { ModelCard } from "../../ports/model.js";
import type { Remedy } from "../../ports/remedy.js";
import { costOf } from "../conversation/usage.js";
import { formatTokens } from "../text/amounts.js";
import { isGuessed } from "./model-card.js";

/** Room for a reply even when the context is all but full, or the cost cap all but spent. */
export const MIN_OUTPUT_TOKENS = 256;
/** How far our count of a prompt may fall short. Some servers refuse a limit that could overrun the window. */
const COUNT_ERROR = 0.25;

/** The maximum tokens in one reply, and which setting imposes it. */
export interface OutputLimit {
  readonly tokens: number;
  readonly setBy: "model" | "guess" | "user" | "window" | "cost";
}

export interface OutputBounds {
  readonly promptTokens: number;
  /** The user's own limit. */
  readonly requested?: number;
  /** Takes the place of a guessed limit that proved too small. */
  readonly raisedGuess?: number;
  /** US dollars. */
  readonly costLeft?: number;
}

/** The tightest limit. The user's beats any guess, and the cost cap bounds only the default. */
export function outputLimit(
  card: ModelCard,
  { promptTokens, requested, raisedGuess, costLeft }: OutputBounds,
): OutputLimit {
  const isDefault = requested === undefined;
  const isStated = !isGuessed(card, "maxOutputTokens");
  const hasWindow = isDefault || !isGuessed(card, "contextWindow");
  const room = Math.max(roomForReply(card.contextWindow, promptTokens), MIN_OUTPUT_TOKENS);
  const limits: readonly [OutputLimit["setBy"], number | false | undefined][] = [
    ["model", isStated && card.maxOutputTokens],
    ["window", hasWindow && room],
    ["cost", isDefault && costLeft !== undefined && affordable(card, promptTokens, costLeft)],
    ["guess", isDefault && !isStated && (raisedGuess ?? card.maxOutputTokens)],
    ["user", requested],
  ];
  return limits
    .map(([setBy, tokens]) => ({ setBy, tokens: tokens || Infinity }))
    .reduce((tightest, limit) => (limit.tokens < tightest.tokens ? limit : tightest));
}

export function roomForReply(contextWindow: number, promptTokens: number): number {
  const free = contextWindow - promptTokens;
  return Math.floor(free - Math.min(promptTokens * COUNT_ERROR, Math.max(free / 2, 0)));
}

/** The most that a request can cost, if the model has a price. */
export function worstCaseCost(card: ModelCard, promptTokens: number, outputTokens: number): number | undefined {
  return costOf({ inputTokens: 0, cacheWriteTokens: promptTokens, outputTokens }, card);
}

/** The prompt is left out, because most of it is usually cached, and costs far less than its worst case. */
function affordable(card: ModelCard, promptTokens: number, costLeft: number): number {
  const perToken = (worstCaseCost(card, promptTokens, 1) ?? 0) - (worstCaseCost(card, promptTokens, 0) ?? 0);
  return perToken > 0 ? Math.max(Math.floor(costLeft / perToken), MIN_OUTPUT_TOKENS) : Infinity;
}

/** Why a run stops at the output limit, with the remedy that would really lift it. */
export function outputLimitError(problem: string, { tokens, setBy }: OutputLimit): RunError {
  const limit = `${formatTokens(tokens)} tokens`;
  const failed = (cause: string, remedy?: Remedy): RunError => ({
    kind: "model_failed",
    code: "output_limit",
    message: `${problem}, ${cause}`,
    remedy,
  });
  switch (setBy) {
    case "cost":
      return {
        kind: "cost_budget",
        message: `${problem}, with all that the cost cap left.`,
        remedy: { code: "raise_cost_cap" },
      };
    case "model":
      return failed(`at its own limit of ${limit}.`, { code: "lower_effort" });
    case "window":
      return failed(`at the ${limit} that its window left. Ask for less, or use a larger window.`);
    default:
      return failed(`at a limit of ${limit}.`, { code: "raise_output_limit" });
  }
}
