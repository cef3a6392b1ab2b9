import { Conversation } from "../../domain/conversation/conversation.js";
import { fail, ok } from "../../domain/result.js";
import type { ConversationLog, ConversationStore, OpenFailure } from "../../ports/conversation.js";
import type { Result } from "../../ports/result.js";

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
  const opened = await tryOpenConversation(store, id, onWarning);
  if (opened.ok) return opened.value;
  throw new Error(opened.error.message, { cause: opened.error });
}

export async function tryOpenConversation(
  store: ConversationStore,
  id: string,
  onWarning?: (text: string) => void,
): Promise<Result<Conversation, OpenFailure>> {
  // Creating comes first because `open` also takes the start of an id, and "user-1" must never open "user-12".
  const created = await store.create(id);
  if (created.ok) return ok(Conversation.fresh(id, created.value.log));

  const opened = await store.open(id);
  if (!opened.ok) return opened.error.kind === "missing" ? created : opened;
  const { state, log, warnings } = opened.value;
  if (state.id !== id) return log.close().then(() => created);
  for (const warning of warnings) onWarning?.(warning);
  return ok(Conversation.resumed(state, log));
}

/** A new conversation, which the store hears of when there is a first record. */
export function conversationIn(store: ConversationStore, id: string): Conversation {
  let log: ConversationLog | undefined;
  return Conversation.fresh(id, {
    async append(record, after) {
      const created = log ? ok({ log }) : await store.create(id);
      if (!created.ok) return fail(created.error.message);
      log = created.value.log;
      return log.append(record, after);
    },
    close: async () => log?.close(),
  });
}
