import type { RunError, RunEvent } from "../../ports/events.js";
import { TASK_ITEM_STATUSES } from "../../ports/message.js";
import type { Schema } from "../base/validation/builders.js";
import {
  amount,
  anyObject,
  flag,
  listOf,
  number,
  object,
  oneOf,
  optional,
  text,
  union,
} from "../base/validation/builders.js";

export const USAGE = object({
  inputTokens: amount,
  outputTokens: amount,
  cacheReadTokens: optional(amount),
  cacheWriteTokens: optional(amount),
});

export const RUN_ERROR: Schema<RunError> = object({
  kind: oneOf([
    "model_failed",
    "tool_failed",
    "aborted",
    "compaction_failed",
    "turn_budget",
    "cost_budget",
    "invalid_state",
    "internal_error",
  ]),
  code: optional(oneOf(["refusal", "auth", "output_limit", "repetition"])),
  message: text,
});

export const HUNKS = listOf(object({ oldStart: amount, newStart: amount, lines: listOf(text) }));

const textBlock = union("kind", { text: { text, note: optional(oneOf([true])) } });
const snapshot = object({
  runId: text,
  sessionId: text,
  phase: oneOf(["idle", "invoking", "streaming", "dispatching", "compacting", "settled", "faulted"]),
  messages: listOf(union("role", { user: { blocks: listOf(textBlock), runId: optional(text) } })),
  pending: listOf(union("kind", { tool_call: { id: text, name: text, input: anyObject } })),
  usageTotal: USAGE,
  model: text,
  error: optional(RUN_ERROR),
});

const diff = { path: text, created: flag, deleted: optional(flag), hunks: HUNKS };
const detail = union("kind", {
  diff,
  diffs: { files: listOf(object(diff)) },
  command: { exitCode: optional(number), durationMs: number },
  denied: {},
  stopped: {},
});

const outcome = object({ id: text, output: text, isError: flag, detail: optional(detail) });
const item = object({ title: text, status: oneOf(TASK_ITEM_STATUSES) });

/** The events that a teammate may report. Only the lead announces approvals, teams and conversations. */
export const TEAMMATE_EVENT: Schema<RunEvent> = union("kind", {
  snapshot: { snapshot },
  text_delta: { delta: text },
  thinking_delta: { delta: text },
  tool_drafting: { name: text, chars: amount },
  tool_started: { id: text, name: text, input: {} },
  tool_output: { id: text, delta: text },
  tool_finished: { id: text, name: text, outcome },
  retry: { attempt: amount, maxAttempts: amount, delayMs: amount, reason: text },
  usage: { usage: USAGE, cost: optional(amount), contextTokens: amount, contextWindow: amount },
  tasks: { items: listOf(item) },
  steered: { input: text },
  compaction: { strategy: oneOf(["prune", "summarise", "truncate"]), tokensBefore: amount, tokensAfter: amount },
  notice: { level: oneOf(["info", "warning", "error", "diff"]), text },
  settled: { snapshot },
  faulted: { error: RUN_ERROR, snapshot },
});
