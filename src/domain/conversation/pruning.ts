// Pruning leaves old tool output out of requests. The history keeps it, so the model can ask for it back.
import type { ConversationState } from "../../ports/conversation.js";
import type { Message, ToolCallBlock, ToolResultBlock } from "../../ports/message.js";
import { clipMiddle } from "../text/clip.js";
import { callsOf } from "./history.js";

export const RECALL_TOOL = "recall_output";
export const ASK_TOOL = "ask_user";

/** A shorter result would save little over its placeholder. */
export const MIN_KEPT_CHARS = 200;
/** Over a million tokens. */
const MAX_DROPPED_CHARS = 4_000_000;

/** Which parts of a history are shortened in requests. */
export type Marks = Pick<ConversationState, "pruned" | "clipped">;

/** Whether the history holds anything that the model isn't sent. */
export function hasDropped(state: ConversationState | undefined): boolean {
  return Boolean(state?.pruned || state?.clipped?.upTo || state?.summarised);
}

/** The history as the model is sent it. */
export function sentMessages({ messages, ...marks }: Pick<ConversationState, "messages"> & Marks): Message[] {
  return messages.map((message, index) => asSent(message, index, messages[index - 1], marks));
}

/** One message of a history as the model is sent it. All of the user's and the model's text stays. */
export function asSent(message: Message, index: number, before: Message | undefined, marks: Marks): Message {
  const { pruned = 0, clipped } = marks;
  if (index < pruned)
    return mapResults(message, (result) => (isPrunable(result, before) ? placeholder(result) : result));
  if (!clipped || index >= clipped.upTo) return message;
  const clip = (output: string) => clipMiddle(output, clipped.chars, "Ask for a smaller part");
  return mapResults(message, (result) => ({ ...result, output: clip(result.output) }));
}

/** Frees the oldest dropped output, beyond `MAX_DROPPED_CHARS`, so that a long conversation's memory stays flat. */
export function releaseOldest({ summarised, messages, pruned = 0 }: ConversationState) {
  let left = MAX_DROPPED_CHARS;
  const release = (message: Message, index: number, all: readonly Message[]) =>
    mapResults(message, (result) => {
      if (!isPrunable(result, all[index - 1])) return result;
      left -= (result.images ?? []).reduce((chars, { data }) => chars + data.length, result.output.length);
      return left >= 0 ? result : withoutOutput(result, "it is too old to recall");
    });
  const fromNewest = (all: readonly Message[]) =>
    all
      .toReversed()
      .map((message, back) => release(message, all.length - 1 - back, all))
      .reverse();
  return {
    messages: [...fromNewest(messages.slice(0, pruned)), ...messages.slice(pruned)],
    ...(summarised && { summarised: fromNewest(summarised) }),
  };
}

/** `reply` holds the result's call. An answer or a refusal is the user's words, and a skill is still being followed. */
export function isPrunable(result: ToolResultBlock, reply: Message | undefined): boolean {
  if (!result.images && result.output.length <= MIN_KEPT_CHARS) return false;
  const call = callOf(result, reply);
  return result.detail?.kind !== "denied" && call?.name !== ASK_TOOL && !/\bSKILL\.md$/.test(String(call?.input.path));
}

export function callOf({ callId }: ToolResultBlock, reply: Message | undefined): ToolCallBlock | undefined {
  return callsOf(reply).find(({ id }) => id === callId);
}

function placeholder(result: ToolResultBlock): ToolResultBlock {
  return withoutOutput(result, `${RECALL_TOOL} id ${result.callId}`);
}

/** A command's exit status stays, so that the model doesn't repeat a migration or a push. */
function withoutOutput({ images: _, ...result }: ToolResultBlock, remedy: string): ToolResultBlock {
  const { detail } = result;
  const verdict = detail?.kind === "command" && detail.exitCode !== undefined ? `; exit code ${detail.exitCode}` : "";
  return { ...result, output: `[old output dropped${verdict}; ${remedy}]` };
}

function mapResults(message: Message, change: (result: ToolResultBlock) => ToolResultBlock): Message {
  return message.role === "tool" ? { role: "tool", blocks: message.blocks.map(change) } : message;
}
