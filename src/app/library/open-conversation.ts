import { Conversation } from "../../domain/conversation/conversation.js";
import type { ConversationStore, OpenFailure } from "../../ports/conversation.js";

/**
 * The store's conversation with exactly this id, or a new one under it. Pass it to one agent as `conversation`;
 * closing that agent releases it. `onWarning` hears of damage that was passed over while reading.
 *
 * Rejects, with an `OpenFailure` as the error's `cause`, if the conversation is in use or can't be read. A result
 * value would be too easy to pass on unchecked, and the agent would then store nothing.
 */
export async function openConversation(
  store: ConversationStore,
  id: string,
  onWarning?: (text: string) => void,
): Promise<Conversation> {
  // Creating comes first because `open` also takes the start of an id, and "user-1" must never open "user-12".
  const created = await store.create(id);
  if (created.ok) return Conversation.fresh(id, created.value.log);

  const opened = await store.open(id);
  if (!opened.ok) throw errorOf(opened.error.kind === "missing" ? created.error : opened.error);
  const { state, log, warnings } = opened.value;
  if (state.id !== id) {
    await log.close();
    throw errorOf(created.error);
  }
  for (const warning of warnings) onWarning?.(warning);
  return Conversation.resumed(state, log);
}

function errorOf(cause: OpenFailure): Error {
  return new Error(cause.message, { cause });
}
