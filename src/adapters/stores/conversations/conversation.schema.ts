// Stored conversations. Only the fields that the code relies on are checked, and others are kept.
import type { ConversationRecord, ConversationState } from "../../../ports/conversation.js";
import { TASK_ITEM_STATUSES } from "../../../ports/message.js";
import { PERMISSION_MODES } from "../../../ports/permission.js";
import {
  anyObject,
  flag,
  listOf,
  number,
  object,
  oneOf,
  optional,
  text,
  union,
} from "../../base/validation/builders.js";
import { typeGuard, type Validator } from "../../base/validation/own-validators.js";

const image = { mediaType: text, data: text };
const call = { id: text, name: text, input: anyObject };
const result = union("kind", {
  tool_result: { callId: text, output: text, isError: flag, images: optional(listOf(object(image))) },
});
const user = { blocks: listOf(union("kind", { text: { text }, image })) };
const assistant = { blocks: listOf(union("kind", { text: { text }, thinking: { text }, tool_call: call })) };
const messages = listOf(union("role", { user, assistant, tool: { blocks: listOf(result) } }));
const tasks = listOf(object({ title: text, status: oneOf(TASK_ITEM_STATUSES) }));
const tools = listOf(object({ name: text }));
const environment = object({
  folder: text,
  platform: text,
  date: text,
  rules: text,
  rights: optional(text),
  git: optional(text),
});
const sessionSettings = object({
  model: text,
  mode: oneOf(PERMISSION_MODES),
  planning: flag,
  teams: flag,
  allowsEdits: optional(flag),
});
export const spent = object({
  cost: number,
  usage: object({
    inputTokens: number,
    outputTokens: number,
    cacheReadTokens: optional(number),
    cacheWriteTokens: optional(number),
  }),
});

const clipped = optional(object({ upTo: number, chars: number }));
const approval = object({
  id: text,
  call: optional(text),
  reads: anyObject,
  request: object({ action: text, subject: text }),
  answers: listOf(object({ question: text, decision: object({ allow: flag }) })),
});

export const isState = typeGuard(
  object({
    stance: optional(sessionSettings),
    id: text,
    folder: text,
    createdAt: number,
    title: text,
    model: text,
    systemOverride: optional(text),
    system: text,
    tools,
    briefing: environment,
    messages,
    summarised: optional(messages),
    pruned: optional(number),
    clipped,
    rebasedAt: optional(number),
    cachedAt: optional(number),
    refreshes: optional(object({ count: number, cost: number })),
    condensedRuns: optional(listOf(text)),
    tasks,
    spent,
    approval: optional(approval),
    measured: optional(object({ tokens: number, messages: number })),
  }),
) as Validator<ConversationState>;

const changes = object({
  model: optional(text),
  systemOverride: optional({ type: ["string", "null"] }),
  system: optional(text),
  tools: optional(tools),
  briefing: optional(environment),
  messages: optional(messages),
  pruned: optional(number),
  clipped,
});

/** Any record but `began`. */
export const isLaterRecord = typeGuard(
  union("type", {
    user: { message: union("role", { user }), briefing: optional(environment), tools: optional(tools) },
    assistant: { message: union("role", { assistant }), spent: optional(spent), sentAt: optional(number) },
    result: { result, tasks: optional(tasks) },
    stance: { stance: sessionSettings },
    approval: { approval: optional(approval) },
    spent: { spent, refreshedAt: optional(number) },
    rebased: { reason: text, summarises: optional(number), changes },
  }),
) as Validator<ConversationRecord>;
