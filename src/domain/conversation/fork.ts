import type { ConversationState } from "../../ports/conversation.js";
import type { Message } from "../../ports/message.js";
import { tasksIn } from "../task-list/task-list.js";
import { UNKNOWN_RULES } from "./markers.js";

/** The conversation as it stood before one of its messages, or undefined if nothing came before. */
export function forkBefore(state: ConversationState, message: Message): ConversationState | undefined {
  const messages = state.messages.slice(0, state.messages.indexOf(message));
  // The dropped turns may have told the model of new rules, so the fork's next prompt tells it everything again.
  const briefing = { folder: "", platform: "", date: "", rules: state.briefing.rules && UNKNOWN_RULES };
  return messages.length > 0
    ? { ...state, messages, briefing, tasks: tasksIn(messages), measured: undefined }
    : undefined;
}
