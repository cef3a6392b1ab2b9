import type { ConversationState } from "../../ports/conversation.js";
import type { Message } from "../../ports/message.js";
import { sentMessages } from "./pruning.js";

export const CHARS_PER_TOKEN = 3.5;
const TOKENS_PER_IMAGE = 1500;
const TOKENS_PER_BLOCK = 5;

/** A rough count, for when no provider has given one. */
export function estimateTokens(messages: readonly Message[]): number {
  let tokens = 0;
  for (const { blocks } of messages) {
    for (const block of blocks) tokens += TOKENS_PER_BLOCK + blockTokens(block);
  }
  return Math.ceil(tokens);
}

export function blockTokens(block: Message["blocks"][number]): number {
  switch (block.kind) {
    case "image":
      return TOKENS_PER_IMAGE;
    case "tool_call":
      return (block.name.length + JSON.stringify(block.input).length) / CHARS_PER_TOKEN;
    case "tool_result":
      return block.output.length / CHARS_PER_TOKEN + (block.images?.length ?? 0) * TOKENS_PER_IMAGE;
    default:
      return block.text.length / CHARS_PER_TOKEN;
  }
}

/** What every request carries before its first message. */
export function overheadTokens({ system, tools }: Pick<ConversationState, "system" | "tools">): number {
  return Math.ceil((system.length + JSON.stringify(tools).length) / CHARS_PER_TOKEN);
}

/** The provider's last count, plus an estimate of what came after it. */
export function contextTokens(state: ConversationState): number {
  const { measured, messages } = state;
  if (!measured) return overheadTokens(state) + estimateTokens(sentMessages(state));
  return measured.tokens + estimateTokens(messages.slice(measured.messages));
}
