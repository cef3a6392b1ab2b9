import type { ConversationState } from "../../ports/conversation.js";
import type { Message } from "../../ports/message.js";
import { tasksIn } from "../task-list/task-list.js";
import { RULES_CHANGED, UNKNOWN_RULES } from "./markers.js";

const UNMARKED = { pruned: undefined, clipped: undefined, cachedAt: undefined, rebasedAt: undefined };

/** The conversation as it stood before one of its messages, or undefined if nothing came before. */
export function forkBefore(state: ConversationState, message: Message): ConversationState | undefined {
  const messages = state.messages.slice(0, state.messages.indexOf(message));
  // The fork's next prompt tells the model the facts again, and the rules too if a dropped turn changed them.
  const rules = state.messages.slice(messages.length).some(changesRules) ? UNKNOWN_RULES : state.briefing.rules;
  const briefing = { folder: "", platform: "", date: "", rules };
  if (messages.length === 0) return undefined;
  const fork = { ...state, messages, briefing, tasks: tasksIn(messages), measured: undefined, approval: undefined };
  // Marks that were set later than this point could hide the fork's latest output, so it is pruned anew.
  const hasLaterMarks = messages.length < (state.rebasedAt ?? 0);
  return hasLaterMarks ? { ...fork, ...UNMARKED } : fork;
}

function changesRules({ blocks: [first] }: Message): boolean {
  return first?.kind === "text" && first.note === true && first.text.includes(RULES_CHANGED);
}
