import type { ConversationState } from "../../ports/conversation.js";
import type { Message } from "../../ports/message.js";
import { tasksIn } from "../task-list/task-list.js";
import { RULES_CHANGED, UNKNOWN_RULES } from "./markers.js";

/** The conversation as it stood before one of its messages, or undefined if nothing came before. */
export function forkBefore(state: ConversationState, message: Message): ConversationState | undefined {
  const messages = state.messages.slice(0, state.messages.indexOf(message));
  // The fork's next prompt tells the model the facts again, and the rules too if a dropped turn changed them.
  const rules = state.messages.slice(messages.length).some(changesRules) ? UNKNOWN_RULES : state.briefing.rules;
  const briefing = { folder: "", platform: "", date: "", rules };
  const pruned = state.pruned && Math.min(state.pruned, messages.length);
  const clipped = state.clipped && { ...state.clipped, upTo: Math.min(state.clipped.upTo, messages.length) };
  return messages.length > 0
    ? {
        ...state,
        messages,
        pruned,
        clipped,
        briefing,
        tasks: tasksIn(messages),
        measured: undefined,
        approval: undefined,
      }
    : undefined;
}

function changesRules({ blocks: [first] }: Message): boolean {
  return first?.kind === "text" && first.note === true && first.text.includes(RULES_CHANGED);
}
