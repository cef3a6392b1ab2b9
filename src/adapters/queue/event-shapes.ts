import * as z from "zod";
import type { RunError, RunEvent } from "../../ports/events.js";

const text = z.string();
const amount = z.number().nonnegative();

export const USAGE = z.object({
  inputTokens: amount,
  outputTokens: amount,
  cacheReadTokens: amount.optional(),
  cacheWriteTokens: amount.optional(),
});

export const RUN_ERROR: z.ZodType<RunError> = z.object({
  kind: z.enum([
    "model_failed",
    "tool_failed",
    "aborted",
    "compaction_failed",
    "turn_budget",
    "cost_budget",
    "invalid_state",
  ]),
  code: z.enum(["refusal", "auth", "output_limit", "repetition"]).optional(),
  message: text,
});

export const HUNKS = z
  .array(z.object({ oldStart: amount, newStart: amount, lines: z.array(text).readonly() }))
  .readonly();

function kind<const Kind extends string, Fields extends z.ZodRawShape>(name: Kind, fields: Fields) {
  return z.object({ kind: z.literal(name), ...fields });
}

const prompt = z.object({
  role: z.literal("user"),
  blocks: z.array(kind("text", { text, note: z.literal(true).optional() })),
  runId: text.optional(),
});

const snapshot = z.object({
  runId: text,
  sessionId: text,
  phase: z.enum(["idle", "invoking", "streaming", "dispatching", "compacting", "settled", "faulted"]),
  messages: z.array(prompt),
  pending: z.array(kind("tool_call", { id: text, name: text, input: z.record(text, z.json()) })),
  usageTotal: USAGE,
  model: text,
  error: RUN_ERROR.optional(),
});

const fileDiff = { path: text, created: z.boolean(), deleted: z.boolean().optional(), hunks: HUNKS };
const detail = z.discriminatedUnion("kind", [
  kind("diff", fileDiff),
  kind("diffs", { files: z.array(z.object(fileDiff)).readonly() }),
  kind("command", { exitCode: z.number().optional(), durationMs: z.number() }),
  kind("denied", {}),
  kind("stopped", {}),
]);

const outcome = z.object({ id: text, output: text, isError: z.boolean(), detail: detail.optional() });
const item = z.object({ title: text, status: z.enum(["pending", "in_progress", "completed", "blocked"]) });
const strategy = z.enum(["prune", "summarise", "truncate"]);

/** What a teammate can report. Approvals, teams and conversations are the lead's to announce, so they aren't here. */
export const TEAMMATE_EVENT: z.ZodType<RunEvent> = z.discriminatedUnion("kind", [
  kind("snapshot", { snapshot }),
  kind("text_delta", { delta: text }),
  kind("thinking_delta", { delta: text }),
  kind("tool_drafting", { name: text, chars: amount }),
  kind("tool_started", { id: text, name: text, input: z.unknown() }),
  kind("tool_output", { id: text, delta: text }),
  kind("tool_finished", { id: text, name: text, outcome }),
  kind("retry", { attempt: amount, maxAttempts: amount, delayMs: amount, reason: text }),
  kind("usage", { usage: USAGE, cost: amount.optional(), contextTokens: amount, contextWindow: amount }),
  kind("tasks", { items: z.array(item) }),
  kind("steered", { input: text }),
  kind("compaction", { strategy, tokensBefore: amount, tokensAfter: amount }),
  kind("notice", { level: z.enum(["info", "warning", "error", "diff"]), text }),
  kind("settled", { snapshot }),
  kind("faulted", { error: RUN_ERROR, snapshot }),
]);
