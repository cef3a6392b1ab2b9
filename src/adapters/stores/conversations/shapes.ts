import { isObject } from "../../../domain/json.js";
import type { ConversationRecord, ConversationState } from "../../../ports/conversation.js";
import { flag, listOf, number, oneOf, optional, shape, text, variants } from "../../base/validation/shape.js";

const textBlock = shape({ text });
const image = shape({ mediaType: text, data: text });
const call = shape({ id: text, name: text, input: isObject });
const result = variants("kind", {
  tool_result: shape({ callId: text, output: text, isError: flag, images: optional(listOf(image)) }),
});
const user = shape({ blocks: listOf(variants("kind", { text: textBlock, image })) });
const assistant = shape({
  blocks: listOf(variants("kind", { text: textBlock, thinking: textBlock, tool_call: call })),
});
const messages = listOf(variants("role", { user, assistant, tool: shape({ blocks: listOf(result) }) }));
const tasks = listOf(shape({ title: text, status: oneOf("pending", "in_progress", "completed", "blocked") }));
const tools = listOf(shape({ name: text }));
const briefing = shape({ folder: text, platform: text, date: text, rules: text, rights: optional(text) });
export const spent = shape({
  cost: number,
  usage: shape({
    inputTokens: number,
    outputTokens: number,
    cacheReadTokens: optional(number),
    cacheWriteTokens: optional(number),
  }),
});

const stance = shape({
  model: text,
  mode: oneOf("read-only", "ask", "workspace", "full"),
  planning: flag,
  teams: flag,
});

const state = shape({
  stance: optional(stance),
  id: text,
  folder: text,
  createdAt: number,
  title: text,
  model: text,
  systemOverride: optional(text),
  system: text,
  tools,
  briefing,
  messages,
  condensedRuns: optional(listOf(text)),
  tasks,
  spent,
  measured: optional(shape({ tokens: number, messages: number })),
});

const laterRecord = variants("type", {
  user: shape({ message: variants("role", { user }), briefing: optional(briefing) }),
  assistant: shape({ message: variants("role", { assistant }), spent: optional(spent) }),
  result: shape({ result, tasks: optional(tasks) }),
  stance: shape({ stance }),
  spent: shape({ spent }),
  rebased: shape({
    reason: text,
    changes: shape({
      model: optional(text),
      systemOverride: (value) => text(value ?? ""),
      system: optional(text),
      tools: optional(tools),
      briefing: optional(briefing),
      messages: optional(messages),
    }),
  }),
});

/** Any record but `began`. */
export function isLaterRecord(value: unknown): value is ConversationRecord {
  return laterRecord(value);
}

/** The state that a file of the given version holds. Throws the reason if this program can't use it. */
export function storedState(version: unknown, value: unknown): ConversationState {
  if (typeof version === "number" && version > 1) {
    throw new Error(`it has format version ${version}; if it is a conversation, upgrade indusagi-agent to read it`);
  }
  if (version !== 1 || !state(value)) throw new Error("it is not a conversation; move it away or name another file");
  return value as ConversationState;
}
