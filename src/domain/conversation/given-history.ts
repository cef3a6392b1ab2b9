import type { Message } from "../../ports/message.js";

/** An earlier message, as chat APIs write it. */
export interface HistoryMessage {
  readonly role: "user" | "assistant";
  readonly content: string | readonly { readonly type: "text"; readonly text: string }[];
}

export function messagesOf(history: readonly HistoryMessage[]): Message[] {
  return history.map(({ role, content }) => {
    const parts = typeof content === "string" ? [{ text: content }] : content;
    return { role, blocks: parts.map(({ text }) => ({ kind: "text" as const, text })) };
  });
}
