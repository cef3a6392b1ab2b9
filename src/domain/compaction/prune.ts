import type { Message, ToolResultBlock } from "../../ports/message.js";
import { CHARS_PER_TOKEN, estimateTokens } from "../conversation/tokens.js";
import { clipMiddle } from "../text/clip.js";

const MIN_KEPT_CHARS = 200;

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

/** Drops the tool output, and keeps all of the user's and the model's text. */
export function prune(messages: readonly Message[]): Message[] {
  return mapResults(messages, ({ images, ...result }) =>
    images || result.output.length > MIN_KEPT_CHARS ? { ...result, output: placeholder(result) } : result,
  );
}

/** Replaces a pruned result. A command's exit status stays, so that the model doesn't repeat a migration or a push. */
function placeholder({ detail }: ToolResultBlock): string {
  const verdict = detail?.kind === "command" && detail.exitCode !== undefined ? `; exit code ${detail.exitCode}` : "";
  return `[old output dropped to save room${verdict}. Repeat the call only if it changes nothing]`;
}

/** Shortens tool output evenly, if the messages exceed `maxTokens`. */
export function truncateRecent(messages: readonly Message[], maxTokens: number): readonly Message[] {
  if (estimateTokens(messages) <= maxTokens) return messages;
  const results = messages.reduce((sum, { role, blocks }) => sum + (role === "tool" ? blocks.length : 0), 0);
  const share = Math.max(Math.floor((maxTokens * CHARS_PER_TOKEN) / results), MIN_KEPT_CHARS);
  return mapResults(messages, (result) => ({
    ...result,
    output: clipMiddle(result.output, share, "Ask for a smaller part"),
  }));
}

function mapResults(messages: readonly Message[], change: (result: ToolResultBlock) => ToolResultBlock): Message[] {
  return messages.map((message) =>
    message.role === "tool" ? { role: "tool", blocks: message.blocks.map(change) } : message,
  );
}
