// Pruning leaves old tool output out of requests. The history keeps it, so the model can ask for it back.
import type { ConversationState } from "../../ports/conversation.js";
import type { Message, ToolCallBlock, ToolResultBlock } from "../../ports/message.js";
import { callsOf } from "./history.js";

export const RECALL_TOOL = "recall_output";
export const ASK_TOOL = "ask_user";

/** A shorter result would save little over its placeholder. */
export const MIN_KEPT_CHARS = 200;

/** Whether the history holds anything that the model isn't sent. */
export function hasDropped(state: ConversationState | undefined): boolean {
  return Boolean(state?.pruned || state?.summarised);
}

/** The history as the model is sent it. */
export function sentMessages({ messages, pruned = 0 }: Pick<ConversationState, "messages" | "pruned">) {
  return pruned === 0 ? messages : [...prune(messages.slice(0, pruned)), ...messages.slice(pruned)];
}

/** Puts a placeholder in place of each long result. All of the user's and the model's text stays. */
export function prune(messages: readonly Message[]): Message[] {
  return messages.map((message, index) => {
    if (message.role !== "tool") return message;
    const dropped = (result: ToolResultBlock) => isPrunable(result, messages[index - 1]);
    return { role: "tool", blocks: message.blocks.map((result) => (dropped(result) ? placeholder(result) : result)) };
  });
}

/** `reply` holds the result's call. An answer or a refusal is the user's words, and a skill is still being followed. */
export function isPrunable(result: ToolResultBlock, reply: Message | undefined): boolean {
  if (!result.images && result.output.length <= MIN_KEPT_CHARS) return false;
  const call = callOf(result, reply);
  return result.detail?.kind !== "denied" && call?.name !== ASK_TOOL && !/\bSKILL\.md$/.test(String(call?.input.path));
}

export function callOf({ callId }: ToolResultBlock, reply: Message | undefined): ToolCallBlock | undefined {
  return callsOf(reply).find(({ id }) => id === callId);
}

/** A command's exit status stays, so that the model doesn't repeat a migration or a push. */
function placeholder({ images: _, ...result }: ToolResultBlock): ToolResultBlock {
  const { detail, callId } = result;
  const verdict = detail?.kind === "command" && detail.exitCode !== undefined ? `; exit code ${detail.exitCode}` : "";
  return { ...result, output: `[old output dropped${verdict}; ${RECALL_TOOL} id ${callId}]` };
}
