import { resolvePlan } from "../../../domain/team/plan/plan.js";
import type { TaskStage, TeamDefinition, TeamRecord } from "../../../ports/team-store.js";
import {
  type Check,
  flag,
  listOf,
  number,
  oneOf,
  optional,
  shape,
  text,
  variants,
} from "../../base/validation/shape.js";
import { spent } from "../conversations/shapes.js";

const VERSION = 1;

const maybeText = optional(text);
const teammate = shape({ name: text, role: text, require_plan_approval: optional(flag), model: maybeText });
const task = shape({
  title: text,
  description: text,
  target_file: maybeText,
  depends_on: optional(listOf(number)),
  priority: optional(number),
  verify: maybeText,
});
const plan = shape({
  teammates: listOf(teammate),
  tasks: listOf(task),
  auto_assign: optional(flag),
  verify: maybeText,
  setup: maybeText,
});

const chartered = shape({
  version: oneOf(VERSION),
  type: oneOf("chartered"),
  charter: shape({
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

const conflict = shape({ paths: listOf(text), theirs: text, merged: text, own: shape({ base: text, tree: text }) });
const attempt = {
  attempt: number,
  base: text,
  tree: text,
  editsSeen: number,
  conflict: optional(conflict),
  approvedPlan: maybeText,
};
const result = { notes: text, files: listOf(text), checked: flag, tree: text };

const stage = variants("kind", {
  waiting: shape({}),
  drafting: shape({ draft: number, tree: text, feedback: maybeText }),
  reviewing: shape({ draft: number, plan: text }),
  working: shape({ ...attempt, feedback: maybeText }),
  checking: shape({ ...attempt, notes: text }),
  landing: shape({ ...attempt, ...result }),
  completed: shape(result),
  failed: shape({ reason: text, notes: maybeText, patch: maybeText, retryable: optional(flag) }),
  skipped: shape({ reason: text }),
} satisfies Record<TaskStage["kind"], Check>);

const isLaterRecord = variants("type", {
  baseline: shape({ passed: flag }),
  stage: shape({ task: number, teammate: maybeText, stage }),
  edited: shape({ tree: text, paths: listOf(text) }),
  spent: shape({ agent: text, task: optional(number), spent }),
  note: shape({ from: text, text }),
  reopened: shape({ tree: text }),
  ended: shape({ failure: maybeText }),
} satisfies Record<Exclude<TeamRecord["type"], "chartered">, Check>);

/** Throws the reason if a journal that starts with this can't be used. */
export function firstRecord(value: unknown): TeamRecord {
  const { version, charter }: { version: unknown; charter: TeamDefinition } = Object(value);
  if (typeof version === "number" && version > VERSION) {
    throw new Error(`it has format version ${version}; upgrade indusagi-agent to read it`);
  }
  if (!chartered(value) || !resolvePlan(charter.plan, charter.folder).ok) {
    throw new Error("it is damaged, or is not a team's journal");
  }
  return value as TeamRecord;
}

/** Throws if it is damaged. */
export function laterRecord(value: unknown): TeamRecord {
  if (!isLaterRecord(value)) throw new Error("not a team's record");
  return value as TeamRecord;
}
