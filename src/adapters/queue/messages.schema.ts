// Every message that crosses the queue. All are untrusted, since anyone who can write to Redis can send one.
import type { TaskJob, TaskOutcome } from "../../ports/executor.js";
import { EFFORTS } from "../../ports/model.js";
import { PERMISSION_MODES } from "../../ports/permission.js";
import type { Infer, Schema } from "../base/validation/builders.js";
import {
  amount,
  flag,
  integer,
  listOf,
  matching,
  object,
  oneOf,
  optional,
  text,
  union,
} from "../base/validation/builders.js";
import { sanitizer, type Validator } from "../base/validation/own-validators.js";
import { HUNKS, RUN_ERROR, TEAMMATE_EVENT, USAGE } from "./event-shapes.js";

const safeInteger = (minimum: number) => ({ ...integer(minimum), maximum: Number.MAX_SAFE_INTEGER });
const mode = oneOf(PERMISSION_MODES);
/** A relative path that stays inside the project. */
const path = { ...text, not: matching(/^\/|\0|(^|\/)\.\.(\/|$)/) };
/** Safe as a folder's name, and as part of a key. */
const name = matching(/^\w[\w-]{0,127}$/);
const tree = matching(/^[0-9a-f]{40}$/);
/** BullMQ's name for one delivery of a job. */
const token = matching(/^[\w:-]{1,128}$/);

const jobFields = {
  id: name,
  team: name,
  agent: text,
  model: text,
  mode,
  tree,
  base: tree,
  folder: path,
  projectName: optional({ ...path, ...matching(/^[^/]*$/) }),
  setup: optional(text),
  carry: optional(listOf(name)),
  ignoreRules: optional(text),
  /** Has no `allow`, so that no job widens a worker's rules. */
  rules: optional(object({ ask: optional(listOf(text)), deny: optional(listOf(text)) })),
  sandbox: optional(
    object({
      hide: optional(listOf({ ...text, not: matching(/\0/) })),
      network: optional(oneOf([false])),
      isolated: optional(oneOf([true])),
    }),
  ),
  traceparent: optional(matching(/^[0-9a-f-]{55}$/)),
};

const job = union("kind", {
  check: { ...jobFields, command: text },
  work: {
    ...jobFields,
    task: safeInteger(0),
    candidate: optional(safeInteger(1)),
    protect: optional(listOf(text)),
    persona: optional(object({ prompt: text, tools: optional(listOf(text)) })),
    brief: text,
    instruction: text,
    drafting: flag,
    offLimits: listOf(path),
    include: listOf(path),
    limits: object({
      maxIterations: optional(safeInteger(1)),
      maxTokens: optional(safeInteger(1)),
      effort: optional(oneOf(EFFORTS)),
    }),
  },
});

const leftovers = object({
  paths: listOf(path),
  folder: optional(text),
  installed: optional(flag),
  isCarried: optional(flag),
});
const claim = object({ status: oneOf(["blocked", "nothing_to_do"]), reason: text });

const request = object({
  asker: text,
  action: oneOf(["read", "write", "run", "run unsandboxed", "fetch", "connect", "call"]),
  subject: text,
  folder: text,
  reason: text,
  hunks: optional(HUNKS),
  rules: optional(listOf(text)),
  offersAllEdits: optional(flag),
});

const call = union("method", {
  /** Answered once the lead has received everything sent before it. */
  sync: {},
  ask: { request },
  board: { note: optional(text) },
  news: { closing: flag },
  reserve: { estimate: object({ model: text, worstCase: optional(amount) }) },
  /** `reservation` is the id of the `reserve` call. */
  settle: { reservation: name, spent: optional(object({ usage: USAGE, cost: amount })) },
});

const refused = object({ allow: oneOf([false]), reason: optional(text), unattended: optional(flag) });
/** Has no `always` or `remember`, so that no answer from the queue adds to a worker's allow list. */
const allowed = object({ allow: oneOf([true]) });
/** `refused` goes first, because a branch that fails has already deleted the keys that it doesn't name. */
const approval: Schema<Infer<typeof refused | typeof allowed>> = { anyOf: [refused, allowed] };

/** In both directions, `look` tells the receiver to read the job's state again. */
const toLead = union("type", { event: { token, event: TEAMMATE_EVENT }, call: { token, id: name, call }, look: {} });
const toDelivery = union("type", { answer: { id: name, value: {} }, look: {} });

export const NAME = sanitizer(name);
export const TREE = sanitizer(tree);
export const TOKEN = sanitizer(token);
export const JOB = sanitizer<TaskJob>(job);
export const OUTCOME = sanitizer<TaskOutcome>(
  object({
    text,
    tree: optional(tree),
    leftovers: optional(leftovers),
    claim: optional(claim),
    passed: optional(flag),
    error: optional(RUN_ERROR),
  }),
);
export const TO_LEAD = sanitizer(toLead);
export const TO_DELIVERY = sanitizer(toDelivery);
export const ANSWERS = {
  sync: sanitizer(oneOf([null])),
  ask: sanitizer(approval),
  board: sanitizer(text),
  news: sanitizer(object({ messages: listOf(text), mode })),
  reserve: sanitizer(object({ refusal: optional(RUN_ERROR) })),
  settle: sanitizer(oneOf([null])),
};

export type Call = Infer<typeof call>;
export type Answer<Method extends Call["method"] = Call["method"]> = Guarded<(typeof ANSWERS)[Method]>;
export type ToLead = Infer<typeof toLead>;
export type ToDelivery = Infer<typeof toDelivery>;
type Guarded<Guard> = Guard extends Validator<infer T> ? T : never;
