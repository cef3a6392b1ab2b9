import type { ConversationState } from "../../ports/conversation.js";
import type { Message, TextBlock, ToolCallBlock, UserMessage } from "../../ports/message.js";
import { GO_ON } from "./markers.js";

export function note(text: string): TextBlock {
  return { kind: "text", text, note: true };
}

export function textOf(message: Message | undefined): string {
  const texts = message?.blocks.flatMap((block) => (block.kind === "text" ? [block.text] : []));
  return texts?.join(message?.role === "user" ? "\n\n" : "") ?? "";
}

/** What the user wrote, without the runtime's notes. */
export function requestOf(message: UserMessage): string {
  return message.blocks.flatMap((block) => (block.kind === "text" && !block.note ? [block.text] : [])).join("\n\n");
}

/** Every message so far, with what was summarised in place of its summary. */
export function wholeHistory({ summarised, messages }: Pick<ConversationState, "summarised" | "messages">) {
  return summarised ? [...summarised, ...messages.slice(1)] : messages;
}

/** The messages that began a run, oldest first. */
export function promptsOf(messages: readonly Message[]): (UserMessage & { readonly runId: string })[] {
  return messages.filter((message): message is UserMessage & { runId: string } => "runId" in message);
}

export function callsOf(message: Message | undefined): ToolCallBlock[] {
  return message?.role === "assistant" ? message.blocks.filter((block) => block.kind === "tool_call") : [];
}

/** The calls at the end of the history that have no result. */
export function pendingCalls(messages: readonly Message[]): ToolCallBlock[] {
  const last = messages.at(-1);
  if (last?.role !== "tool") return callsOf(last);
  return callsOf(messages.at(-2)).filter(({ id }) => !last.blocks.some(({ callId }) => callId === id));
}

/** The text of the closing reply, rejoined if the output limit split it. Empty if the history ends otherwise. */
export function finalAnswer(messages: readonly Message[]): string {
  let answer = "";
  for (let index = messages.length - 1; messages[index]?.role === "assistant"; index -= 2) {
    answer = textOf(messages[index]) + answer;
    if (textOf(messages[index - 1]) !== GO_ON) break;
  }
  return answer;
}
