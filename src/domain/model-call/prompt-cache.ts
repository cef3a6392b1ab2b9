import type { ConversationState } from "../../ports/conversation.js";
import type { ModelCard } from "../../ports/model.js";
import { contextTokens } from "../conversation/tokens.js";

/** A smaller cache costs about a cent to write again. */
export const MIN_VALUABLE_TOKENS = 10_000;

/** Whether the provider should still hold the conversation's last request. If it publishes no lifetime, it may. */
export function isCached({ cachedAt }: ConversationState, { cache }: ModelCard, now: number): boolean {
  return cachedAt !== undefined && now < cachedAt + (cache?.lifetimeSecs ?? Infinity) * 1000;
}

/** Whether changing the prefix now would lose something. */
export function hasValuableCache(state: ConversationState, card: ModelCard, now: number): boolean {
  return isCached(state, card, now) && contextTokens(state) >= MIN_VALUABLE_TOKENS;
}
