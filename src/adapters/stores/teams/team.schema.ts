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

export const VERSION = 2;

const maybeText = optional(text);
const teammate = object({
  name: text,
  role: text,
  require_plan_approval: optional(flag),
  model: maybeText,
  agent: maybeText,
});
const maybeFlag = optional(flag);
const taskFields = {
  title: text,
  description: text,
  target_file: maybeText,
  depends_on: optional(listOf(number)),
  priority: optional(number),
  verify: maybeText,
  research: maybeFlag,
  review: maybeFlag,
  candidates: optional(number),
  models: optional(listOf(text)),
};
const plannedTasks = listOf(
  object({ ...taskFields, index: number, depends_on: listOf(number), owns: maybeText, assignee: maybeText }),
);
const plan = object({
  teammates: listOf(teammate),
  tasks: listOf(object(taskFields)),
  auto_assign: optional(flag),
  verify: maybeText,
  expect_failing: maybeFlag,
  setup: maybeText,
  protect: optional(listOf(text)),
});

const charter = {
  name: text,
  goal: text,
  plan,
  folder: text,
  model: text,
  createdAt: number,
  runId: text,
  origin: text,
  start: text,
};
const firstRecord = object({
  version: oneOf([VERSION]),
  type: oneOf(["chartered"]),
  charter: object({ ...charter, tasks: plannedTasks, startBranch: maybeText, likelyCheck: maybeText }),
});

const leftovers = optional(
  listOf(
    object({
      key: text,
      paths: listOf(text),
      gitlinks: optional(listOf(object({ path: text, from: maybeText, commit: maybeText, isNested: maybeFlag }))),
      folder: maybeText,
      installed: maybeFlag,
      isCarried: maybeFlag,
    }),
  ),
);
const leftBehind = optional(listOf(object({ paths: listOf(text), folder: text })));
const claim = optional(object({ status: oneOf(["blocked", "nothing_to_do"]), reason: text }));
const facts = {
  leftovers,
  review: optional(object({ reasons: listOf(text), approved: flag, tree: text })),
  candidates: optional(
    listOf(
      object({ model: text, passed: flag, chosen: flag, reason: maybeText, patch: maybeText, left_behind: leftBehind }),
    ),
  ),
};
const conflict = object({
  paths: listOf(text),
  editedByUser: optional(listOf(text)),
  theirs: text,
  merged: text,
  own: object({ base: text, tree: text }),
});
const attempt = {
  ...facts,
  attempt: number,
  round: optional(number),
  candidate: optional(number),
  base: text,
  tree: text,
  editsSeen: number,
  conflict: optional(conflict),
  approvedPlan: maybeText,
  earlierAnswer: maybeText,
};
const candidate = object({ index: number, tree: text, notes: text, leftovers, claim, error: maybeText });
const completed = { ...facts, base: maybeText, tree: text, notes: text, files: listOf(text), checked: flag };

const stage = union("kind", {
  waiting: { message: maybeText },
  drafting: { draft: number, tree: text, feedback: maybeText },
  reviewing: { draft: number, plan: text },
  working: { ...attempt, feedback: maybeText },
  competing: { ...attempt, feedback: maybeText, ended: listOf(candidate) },
  checking: { ...attempt, notes: text, claim },
  completed,
  failed: { ...facts, reason: text, notes: maybeText, patch: maybeText, blocked: maybeFlag, retryable: maybeFlag },
  skipped: { reason: text },
} satisfies Record<TaskStage["kind"], Fields>);

const laterRecord = union("type", {
  baseline: { passed: flag },
  stage: { task: number, teammate: maybeText, stage },
  check: { command: text, tree: text, tasks: listOf(number), passed: flag, flaky: maybeFlag, output: text },
  landing: { base: text, tree: text, tasks: listOf(object({ task: number, stage: union("kind", { completed }) })) },
  landed: { written: flag },
  added: { call: text, tasks: plannedTasks },
  branch: { name: text },
  edited: { tree: text, paths: listOf(text) },
  spent: { agent: text, task: optional(number), spent },
  note: { from: text, text },
  restarted: { tree: text },
  ended: { failure: maybeText },
} satisfies Record<Exclude<TeamRecord["type"], "chartered">, Fields>);

const firstRecordV1 = object({ version: oneOf([1]), type: oneOf(["chartered"]), charter: object(charter) });
const landingV1 = object({
  type: oneOf(["stage"]),
  task: number,
  stage: union("kind", { landing: { ...completed, ...attempt } }),
});

export const isFirstRecord = typeGuard(firstRecord) as Validator<TeamRecord & { type: "chartered" }>;
export const isLaterRecord = typeGuard(laterRecord) as Validator<TeamRecord>;
export const isFirstRecordV1 = typeGuard(firstRecordV1);
export const isLandingV1 = typeGuard(landingV1);
export const isReopenedV1 = typeGuard(object({ type: oneOf(["reopened"]), tree: text }));
