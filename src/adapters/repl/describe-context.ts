import { sentMessages } from "../../domain/conversation/pruning.js";
import { CHARS_PER_TOKEN, contextTokens, estimateTokens } from "../../domain/conversation/tokens.js";
import { formatTokens } from "../../domain/text/amounts.js";
import type { ConversationState } from "../../ports/conversation.js";
import type { Message } from "../../ports/message.js";
import { columns } from "./columns.js";

const BAR_CELLS = 20;

/** What fills the context window, the largest part first. The parts are estimates, scaled to the provider's count. */
export function describeContext(state: ConversationState, contextWindow: number): string {
  const window = formatTokens(contextWindow);
  if (state.messages.length === 0) return `Nothing has been sent yet. The context window is ${window} tokens.`;
  const total = contextTokens(state);
  const parts = [...partsOf(state)].filter(([, tokens]) => tokens > 0).sort(([, a], [, b]) => b - a);
  const estimated = parts.reduce((sum, [, tokens]) => sum + tokens, 0);
  const rows = parts.map(([name, tokens]) => {
    const share = tokens / estimated;
    return [name, formatTokens(Math.round(share * total)), "█".repeat(Math.round(share * BAR_CELLS))];
  });
  const used = Math.round((total / contextWindow) * 100);
  return `Context: ${formatTokens(total)} of ${window} tokens (${used}%). /compact frees some.\n${columns(rows)}`;
}

function partsOf(state: ConversationState): Map<string, number> {
  const { system, briefing, tools } = state;
  const rules = system.includes(briefing.rules) ? briefing.rules.length : 0;
  const parts = new Map([
    ["System prompt", (system.length - rules) / CHARS_PER_TOKEN],
    ["Rules and skills", rules / CHARS_PER_TOKEN],
    [`Tool definitions (${tools.length})`, tools.length && JSON.stringify(tools).length / CHARS_PER_TOKEN],
  ]);
  const toolNames = new Map<string, string>();
  for (const { role, blocks } of sentMessages(state)) {
    for (const block of blocks) {
      if (block.kind === "tool_call") toolNames.set(block.id, block.name);
      const name = partFor(role, block, toolNames);
      parts.set(name, (parts.get(name) ?? 0) + estimateTokens([{ role, blocks: [block] } as Message]));
    }
  }
  return parts;
}

function partFor(role: Message["role"], block: Message["blocks"][number], toolNames: Map<string, string>): string {
  if (block.kind === "tool_result") return `Results of ${toolNames.get(block.callId) ?? "tools"}`;
  if (role === "assistant") return "Replies and calls";
  return block.kind === "text" && !block.note ? "Your prompts" : "Attachments and notes";
}
