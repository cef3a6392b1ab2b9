import type { ConversationRecord, ConversationState, StoredConversation } from "../../ports/conversation.js";
import type { Message } from "../../ports/message.js";
import { promptsOf, wholeHistory } from "./history.js";
import { releaseOldest } from "./pruning.js";
import { addSpending, totalTokens } from "./usage.js";

/** A state whose message list belongs to the fold, which extends it in place to keep loading linear. */
export type FoldedState = ConversationState & { readonly messages: Message[] };

/** One step of the fold that turns records into a conversation. It mutates the state passed in: don't reuse that. */
export function applyRecord(state: FoldedState | undefined, record: ConversationRecord): FoldedState {
  if (record.type === "began") return { ...record.state, messages: [...record.state.messages] };
  if (!state) throw new Error(`a conversation can't start with a "${record.type}" record`);
  if (state.approval && ("message" in record || "result" in record)) {
    return applyRecord({ ...state, approval: undefined }, record);
  }
  const { messages } = state;
  switch (record.type) {
    case "user":
      messages.push(record.message);
      if (record.tools) return { ...state, tools: record.tools };
      return record.briefing ? { ...state, briefing: record.briefing } : state;
    case "assistant": {
      messages.push(record.message);
      if (!record.spent) return state;
      const measured = { tokens: totalTokens(record.spent.usage), messages: messages.length };
      return { ...state, spent: addSpending(state.spent, record.spent), measured, cachedAt: record.sentAt };
    }
    case "result": {
      const last = messages.at(-1);
      if (last?.role === "tool")
        messages[messages.length - 1] = { role: "tool", blocks: [...last.blocks, record.result] };
      else messages.push({ role: "tool", blocks: [record.result] });
      return record.tasks ? { ...state, tasks: record.tasks } : state;
    }
    case "stance":
      return { ...state, stance: record.stance };
    case "approval":
      return { ...state, approval: record.approval };
    case "spent":
      return { ...state, spent: addSpending(state.spent, record.spent), ...refreshed(state, record) };
    case "rebased":
      return applyRebase(state, record);
  }
}

function applyRebase(state: FoldedState, { changes, summarises }: ConversationRecord & { type: "rebased" }) {
  const kept = changes.messages ?? state.messages;
  const alreadyRebased = changes.messages ? 0 : (state.rebasedAt ?? 0);
  const changed = { ...state, ...changes };
  const next = {
    ...changed,
    systemOverride: changed.systemOverride ?? undefined,
    // The marks count messages, so they don't outlast a history that is cut short.
    ...(kept.length < state.messages.length && { pruned: changes.pruned, clipped: changes.clipped }),
    ...(changes.messages && { ...condensed(state, kept), ...summarised(state, summarises) }),
    messages: kept.map((message, index) => (index < alreadyRebased ? message : rebased(message))),
    rebasedAt: kept.length,
    measured: undefined,
    cachedAt: undefined,
  };
  return { ...next, ...releaseOldest(next) };
}

function refreshed(
  { refreshes, cachedAt }: FoldedState,
  { spent, refreshedAt }: ConversationRecord & { type: "spent" },
) {
  if (refreshedAt === undefined) return undefined;
  const total = { count: (refreshes?.count ?? 0) + 1, cost: (refreshes?.cost ?? 0) + spent.cost };
  // A rebase or a later request may have come while the refresh was in flight.
  return { refreshes: total, cachedAt: cachedAt && Math.max(cachedAt, refreshedAt) };
}

/** Tools that were added on the way now come at the start, with the others. */
function rebased(message: Message): Message {
  if (message.role !== "user" || !message.addsTools) return withoutThinking(message);
  const { addsTools: _, ...plain } = message;
  return plain;
}

function summarised(state: FoldedState, count: number | undefined) {
  if (count === undefined) return undefined;
  return { summarised: wholeHistory({ ...state, messages: state.messages.slice(0, count).map(rebased) }) };
}

function condensed({ messages, condensedRuns = [] }: FoldedState, kept: readonly Message[]) {
  const staying = new Set(promptsOf(kept).map(({ runId }) => runId));
  const gone = promptsOf(messages).flatMap(({ runId }) => (staying.has(runId) ? [] : runId));
  return gone.length > 0 && { condensedRuns: [...condensedRuns, ...gone] };
}

/** Provider data is dropped along with the thinking, since it can refer to the thinking. */
export function withoutThinking(message: Message): Message {
  if (message.role !== "assistant") return message;
  const blocks = message.blocks.filter((block) => block.kind !== "thinking").map(({ native: _, ...block }) => block);
  return { ...message, blocks };
}

export function hasThinking({ role, blocks }: Message): boolean {
  return role === "assistant" && blocks.some((block) => block.kind === "thinking" || block.native);
}

export function storedConversation(
  state: ConversationState,
  { updatedAt, bytes, warnings = [] }: { updatedAt: number; bytes: number; warnings?: readonly string[] },
): StoredConversation {
  const { id, folder, title } = state;
  return { state, summary: { id, folder, title, updatedAt, bytes }, warnings };
}
