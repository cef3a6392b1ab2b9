import type { ConversationState, StoredConversation } from "../../ports/conversation.js";

export function storedConversation(
  state: ConversationState,
  { updatedAt, bytes, warnings = [] }: { updatedAt: number; bytes: number; warnings?: readonly string[] },
): StoredConversation {
  const { id, folder, title } = state;
  return { state, summary: { id, folder, title, updatedAt, bytes }, warnings };
}
