import type { TaskStage, TeamRecord } from "../../../ports/team-store.js";
import {
  type Fields,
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
import { spent } from "../conversations/conversation.schema.js";

export const VERSION = 1;

const maybeText = optional(text);
const teammate = object({ name: text, role: text, require_plan_approval: optional(flag), model: maybeText });
const task = object({
  title: text,
  description: text,
  target_file: maybeText,
  depends_on: optional(listOf(number)),
  priority: optional(number),
  verify: maybeText,
});
const plan = object({
  teammates: listOf(teammate),
  tasks: listOf(task),
  auto_assign: optional(flag),
  verify: maybeText,
  setup: maybeText,
});

const firstRecord = object({
  version: oneOf([VERSION]),
  type: oneOf(["chartered"]),
  charter: object({
    name: text,
    goal: text,
    plan,
    folder: text,
    model: text,
    createdAt: number,
    runId: text,
    origin: text,
    start: text,
  }),
});

const conflict = object({ paths: listOf(text), theirs: text, merged: text, own: object({ base: text, tree: text }) });
const attempt = {
  attempt: number,
  base: text,
  tree: text,
  editsSeen: number,
  conflict: optional(conflict),
  approvedPlan: maybeText,
};
const result = { notes: text, files: listOf(text), checked: flag, tree: text };

const stage = union("kind", {
  waiting: {},
  drafting: { draft: number, tree: text, feedback: maybeText },
  reviewing: { draft: number, plan: text },
  working: { ...attempt, feedback: maybeText },
  checking: { ...attempt, notes: text },
  landing: { ...attempt, ...result },
  completed: result,
  failed: { reason: text, notes: maybeText, patch: maybeText, retryable: optional(flag) },
  skipped: { reason: text },
} satisfies Record<TaskStage["kind"], Fields>);

const laterRecord = union("type", {
  baseline: { passed: flag },
  stage: { task: number, teammate: maybeText, stage },
  edited: { tree: text, paths: listOf(text) },
  spent: { agent: text, task: optional(number), spent },
  note: { from: text, text },
  reopened: { tree: text },
  ended: { failure: maybeText },
} satisfies Record<Exclude<TeamRecord["type"], "chartered">, Fields>);

export const isFirstRecord = typeGuard(firstRecord) as Validator<TeamRecord & { type: "chartered" }>;
export const isLaterRecord = typeGuard(laterRecord) as Validator<TeamRecord>;
