import type { ConversationState } from "../../ports/conversation.js";
import type { ModelCard } from "../../ports/model.js";
import { hasThinking } from "../conversation/fold.js";
import { callsOf } from "../conversation/history.js";
import { isPrunable } from "../conversation/pruning.js";
import { blockTokens, contextTokens, overheadTokens } from "../conversation/tokens.js";
import { ratesAt } from "../conversation/usage.js";
import { isCached } from "../model-call/prompt-cache.js";
import { startOfLastRounds } from "./split-history.js";

/** Less than this saves too little to be worth the model's not seeing it. */
const MIN_OLD_TOKENS = 8000;
/** The share of dropped output that the model is assumed to ask for again. */
const RECALLED_SHARE = 0.1;

/**
 * How many messages to prune before the next request, if that is expected to lower the bill. Pruning changes the prefix,
 * so the rest must be cached again. That is free if the cache has expired. Otherwise it is done once reading the old
 * output has cost as much as the rewrite would, since nobody knows how long a conversation will go on.
 */
export function worthPruning(state: ConversationState, card: ModelCard, keepRecent: number, now: number) {
  const { price } = card;
  const tokens = contextTokens(state);
  if (!price?.input || tokens < MIN_OLD_TOKENS || wouldEndThinking(state, card)) return undefined;
  const count = startOfLastRounds(state.messages, keepRecent);
  const old = oldOutput(state, count);
  if (old.tokens < MIN_OLD_TOKENS) return undefined;

  const [rates, ratesAfter] = [ratesAt(price, tokens), ratesAt(price, tokens - old.tokens)];
  if (!isCached(state, card, now) || ratesAfter.input < rates.input) return count;
  const rewrite = (tokens - old.tokens - overheadTokens(state)) * (rates.cacheWrite - rates.cacheRead);
  const recalls = old.tokens * RECALLED_SHARE * rates.cacheWrite;
  return old.tokensRead * rates.cacheRead >= rewrite + recalls ? count : undefined;
}

/** Pruning drops all thinking, and a model with a thinking budget can't start that again between a call and its answer. */
function wouldEndThinking({ messages }: ConversationState, card: ModelCard): boolean {
  if (card.thinking !== "budget") return false;
  const lastReply = messages.findLast(({ role }) => role === "assistant");
  return callsOf(lastReply).length > 0 && messages.some(hasThinking);
}

/** The output that pruning the first `count` messages would drop, and how much of it requests have read since it was old. */
function oldOutput({ messages, pruned = 0 }: ConversationState, count: number) {
  let [tokens, tokensRead] = [0, 0];
  for (let index = pruned; index < count; index++) {
    const message = messages[index];
    if (message?.role === "assistant") tokensRead += tokens;
    if (message?.role !== "tool") continue;
    for (const result of message.blocks) if (isPrunable(result, messages[index - 1])) tokens += blockTokens(result);
  }
  return { tokens, tokensRead };
}
