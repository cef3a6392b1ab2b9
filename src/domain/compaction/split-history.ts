import type { Message } from "../../ports/message.js";
import { MIN_KEPT_CHARS } from "../conversation/pruning.js";
import { CHARS_PER_TOKEN, estimateTokens } from "../conversation/tokens.js";

interface Split {
  readonly old: readonly Message[];
  readonly recent: readonly Message[];
}

/**
 * Splits a history between rounds, so that a call stays with its result. A round is a user message, or a reply
 * with its results. `recent` holds the last round, and up to `keepRecent` in all if they fit in `maxTokens`.
 */
export function splitHistory(messages: readonly Message[], keepRecent: number, maxTokens: number): Split {
  const earliest = startOfLastRounds(messages, keepRecent);
  let cut = messages.length;
  let tokens = 0;
  while (cut > earliest) {
    const start = startOfRound(messages, cut);
    tokens += estimateTokens(messages.slice(start, cut));
    if (cut < messages.length && tokens > maxTokens) break;
    cut = start;
  }
  return { old: messages.slice(0, cut), recent: messages.slice(cut) };
}

/** The index at which the last `count` rounds begin, whatever their size. The last round always counts. */
export function startOfLastRounds(messages: readonly Message[], count: number): number {
  let start = messages.length;
  for (let left = Math.max(count, 1); left > 0 && start > 0; left--) start = startOfRound(messages, start);
  return start;
}

function startOfRound(messages: readonly Message[], end: number): number {
  let start = end - 1;
  while (start > 0 && messages[start]?.role === "tool") start--;
  return start;
}

/** How much of each output to send, if the messages would otherwise exceed `maxTokens`. */
export function charsPerResult(messages: readonly Message[], maxTokens: number): number | undefined {
  const results = messages.reduce((sum, { role, blocks }) => sum + (role === "tool" ? blocks.length : 0), 0);
  if (results === 0 || estimateTokens(messages) <= maxTokens) return undefined;
  return Math.max(Math.floor((maxTokens * CHARS_PER_TOKEN) / results), MIN_KEPT_CHARS);
}
