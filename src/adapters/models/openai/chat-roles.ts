import type { ChatCompletionMessageParam as ChatMessage } from "openai/resources/chat/completions";

const ACKNOWLEDGEMENT: ChatMessage = { role: "assistant", content: "I have the results." };

/** For chat templates that need alternating roles: merges same-role neighbours, and puts a reply after tool results. */
export function alternating(messages: readonly ChatMessage[]): ChatMessage[] {
  const turns: ChatMessage[] = [];
  for (const message of messages) {
    const last = turns.at(-1);
    if (last?.role === "tool" && message.role === "user") turns.push(ACKNOWLEDGEMENT, message);
    else if (last?.role === message.role && message.role !== "tool") turns.splice(-1, 1, joined(last, message));
    else turns.push(message);
  }
  return turns;
}

/** The second message, with the first one's content ahead of its own. */
export function joined(first: ChatMessage, second: ChatMessage): ChatMessage {
  const contents = [first.content, second.content].filter(Boolean);
  const content = contents.every((part) => typeof part === "string")
    ? contents.join("\n\n")
    : contents.flatMap<unknown>((part) => (typeof part === "string" ? { type: "text", text: part } : part));
  return { ...second, content } as ChatMessage;
}
