// All that crosses the queue. Whoever can write to Redis can send any of it, so each side takes only these shapes,
// and fields that they don't name are dropped.

import * as z from "zod";
import { ABORTED } from "../../domain/abort.js";
import { parseJson } from "../../domain/json.js";
import { PERMISSION_MODES } from "../../domain/permissions/policy.js";
import type { RunError } from "../../ports/events.js";
import type { TaskJob, TaskOutcome } from "../../ports/executor.js";
import { HUNKS, RUN_ERROR, TEAMMATE_EVENT, USAGE } from "./event-shapes.js";

const text = z.string();
const count = z.int().positive();
const dollars = z.number().nonnegative();
const mode = z.enum(PERMISSION_MODES);
const path = text.refine((given) => !/^\/|\0|(^|\/)\.\.(\/|$)/.test(given), "it leaves the project");

/** Safe as a folder's name, and as part of a key. */
export const NAME = text.regex(/^\w[\w-]{0,127}$/);
export const TREE = text.regex(/^[0-9a-f]{40}$/);
/** BullMQ's name for one attempt at a job. */
export const TOKEN = text.regex(/^[\w:-]{1,128}$/);

const terms = {
  id: NAME,
  team: NAME,
  agent: text,
  model: text,
  mode,
  tree: TREE,
  base: TREE,
  folder: path,
  projectName: path.regex(/^[^/]*$/).optional(),
  setup: text.optional(),
  ignoreRules: text.optional(),
};

export const ORDER: z.ZodType<TaskJob> = z.discriminatedUnion("kind", [
  z.object({ ...terms, kind: z.literal("check"), command: text }),
  z.object({
    ...terms,
    kind: z.literal("work"),
    task: z.int().nonnegative(),
    brief: text,
    instruction: text,
    drafting: z.boolean(),
    offLimits: z.array(path),
    include: z.array(path),
    limits: z.object({
      maxIterations: count.optional(),
      maxTokens: count.optional(),
      effort: z.enum(["none", "low", "medium", "high", "xhigh", "max"]).optional(),
    }),
  }),
]);

export const OUTCOME: z.ZodType<TaskOutcome> = z.object({
  text,
  tree: TREE.optional(),
  passed: z.boolean().optional(),
  error: RUN_ERROR.optional(),
});

const request = z.object({
  asker: text,
  action: z.enum(["read", "write", "run", "run unsandboxed", "fetch", "call"]),
  subject: text,
  folder: text,
  reason: text,
  hunks: HUNKS.optional(),
});

const CALL = z.discriminatedUnion("method", [
  /** Answered once the lead has heard all that was sent before it. */
  z.object({ method: z.literal("sync") }),
  z.object({ method: z.literal("ask"), request }),
  z.object({ method: z.literal("board"), note: text.optional() }),
  z.object({ method: z.literal("news"), closing: z.boolean() }),
  z.object({ method: z.literal("reserve"), estimate: z.object({ model: text, worstCase: dollars.optional() }) }),
  z.object({
    method: z.literal("settle"),
    /** The id of the `reserve` call. */
    reservation: NAME,
    spent: z.object({ usage: USAGE, cost: dollars }).optional(),
  }),
]);

export const ANSWERS = {
  sync: z.null(),
  ask: z.union([
    // Without `always`: no answer from the queue adds to a worker's allow list.
    z.object({ allow: z.literal(true) }),
    z.object({ allow: z.literal(false), reason: text.optional(), unattended: z.boolean().optional() }),
  ]),
  board: text,
  news: z.object({ messages: z.array(text).readonly(), mode }),
  reserve: z.object({ refusal: RUN_ERROR.optional() }),
  settle: z.null(),
};

export const TO_LEAD = z.discriminatedUnion("type", [
  z.object({ type: z.literal("event"), token: TOKEN, event: TEAMMATE_EVENT }),
  z.object({ type: z.literal("call"), token: TOKEN, id: NAME, call: CALL }),
  /** The job's state has changed. */
  z.object({ type: z.literal("look") }),
]);

export const TO_ATTEMPT = z.discriminatedUnion("type", [
  z.object({ type: z.literal("answer"), id: NAME, value: z.unknown() }),
  /** The order is no longer wanted, or no longer this attempt's. */
  z.object({ type: z.literal("look") }),
]);

export type Call = z.infer<typeof CALL>;
export type Answer<Method extends Call["method"] = Call["method"]> = z.infer<(typeof ANSWERS)[Method]>;
export type ToLead = z.infer<typeof TO_LEAD>;
export type ToAttempt = z.infer<typeof TO_ATTEMPT>;

/** Undefined unless the text is JSON of that shape. */
export function decode<T>(shape: z.ZodType<T>, json: string | null): T | undefined {
  return shape.safeParse(parseJson(json ?? "")).data;
}

export const STOPPED: TaskOutcome = { text: "", error: ABORTED };

export function failure(kind: RunError["kind"], message: string): TaskOutcome {
  return { text: "", error: { kind, message } };
}

/** After such an outcome the same order may be sent again, and must then run again. */
export function isInterruption({ error }: TaskOutcome): boolean {
  return error?.kind === "aborted" || error?.kind === "cost_budget" || error?.kind === "invalid_state";
}
