import type { Message } from "../../ports/message.js";
import { MIN_KEPT_CHARS } from "../conversation/pruning.js";
import { CHARS_PER_TOKEN, estimateTokens } from "../conversation/tokens.js";
import { clipMiddle } from "../text/clip.js";

interface Split {
  readonly old: readonly Message[];
  readonly recent: readonly Message[];
}

/**
 * Splits a history between rounds, so that a call stays with its result. A round is a user message, or a reply
 * with its results. `recent` holds the last round, and up to `keepRecent` in all if they fit in `maxTokens`.
 */
export function splitHistory(messages: readonly Message[], keepRecent: number, maxTokens: number): Split {
  let cut = messages.length;
  let tokens = 0;
  for (let kept = 0; cut > 0 && (kept === 0 || kept < keepRecent); kept++) {
    let start = cut - 1;
    while (start > 0 && messages[start]?.role === "tool") start--;
    tokens += estimateTokens(messages.slice(start, cut));
    if (kept > 0 && tokens > maxTokens) break;
    cut = start;
  }
  return { old: messages.slice(0, cut), recent: messages.slice(cut) };
}

/** Shortens tool output evenly, if the messages exceed `maxTokens`. */
export function truncateRecent(messages: readonly Message[], maxTokens: number): readonly Message[] {
  if (estimateTokens(messages) <= maxTokens) return messages;
  const results = messages.reduce((sum, { role, blocks }) => sum + (role === "tool" ? blocks.length : 0), 0);
  const share = Math.max(Math.floor((maxTokens * CHARS_PER_TOKEN) / results), MIN_KEPT_CHARS);
  return messages.map((message) => {
    if (message.role !== "tool") return message;
    const clipped = message.blocks.map((result) => ({
      ...result,
      output: clipMiddle(result.output, share, "Ask for a smaller part"),
    }));
    return { role: "tool", blocks: clipped };
  });
}
