import type { Message, ToolResultBlock } from "../../ports/message.js";
import { CHARS_PER_TOKEN, estimateTokens } from "../conversation/tokens.js";
import { clipMiddle } from "../text/clip.js";

const MIN_KEPT_CHARS = 200;

/** Drops the tool output, and keeps every word that was said. */
export function prune(messages: readonly Message[]): Message[] {
  return mapResults(messages, ({ images, ...result }) =>
    images || result.output.length > MIN_KEPT_CHARS ? { ...result, output: placeholder(result) } : result,
  );
}

/** It must not invite the model to run a migration or a push again, so a command's verdict stays. */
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
