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
/** Images have an allowance of their own, since a few screenshots would use up that of the text. */
const MAX_DROPPED_IMAGE_CHARS = 20_000_000;
const TOO_OLD = "it is too old to recall";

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
  let [textLeft, imagesLeft] = [MAX_DROPPED_CHARS, MAX_DROPPED_IMAGE_CHARS];
  function release(result: ToolResultBlock, reply: Message | undefined): ToolResultBlock {
    if (!isPrunable(result, reply)) return result;
    textLeft -= result.output.length;
    for (const { data } of result.images ?? []) imagesLeft -= data.length;
    return textLeft < 0 || (result.images && imagesLeft < 0) ? withoutOutput(result, TOO_OLD) : result;
  }
  // Each rebase comes here, also when a journal is loaded, so a message with nothing to free isn't copied.
  function releaseBefore(end: number, history: readonly Message[]): Message[] {
    const kept = [...history];
    for (let index = Math.min(end, history.length) - 1; index >= 0; index--) {
      const message = history[index];
      if (message?.role !== "tool" || !message.blocks.some(isLong)) continue;
      kept[index] = mapResults(message, (result) => release(result, history[index - 1]));
    }
    return kept;
  }
  return {
    messages: releaseBefore(pruned, messages),
    ...(summarised && { summarised: releaseBefore(summarised.length, summarised) }),
  };
}

/** Whether `releaseOldest` has freed any of this message's output. */
export function hasReleased({ role, blocks }: Message): boolean {
  return role === "tool" && blocks.some(({ output }) => output.endsWith(`; ${TOO_OLD}]`));
}

/** `reply` holds the result's call. An answer or a refusal is the user's words, and a skill is still being followed. */
export function isPrunable(result: ToolResultBlock, reply: Message | undefined): boolean {
  if (!isLong(result)) return false;
  const call = callOf(result, reply);
  return result.detail?.kind !== "denied" && call?.name !== ASK_TOOL && !(call && readsSkill(call));
}

function isLong({ output, images }: ToolResultBlock): boolean {
  return images !== undefined || output.length > MIN_KEPT_CHARS;
}

function readsSkill({ input: { path, command } }: ToolCallBlock): boolean {
  return [path, command].some((text) => typeof text === "string" && /\bSKILL\.md["']?$/.test(text));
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
