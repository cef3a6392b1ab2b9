import { resolvePlan } from "../../domain/team/plan.js";
import type { TaskStage, TeamCharter, TeamRecord } from "../../ports/team-store.js";

const VERSION = 1;

/** A name that `typeof` gives, a list of one shape, or an object's fields, of which those ending in `?` are optional. */
type Shape = "string" | "number" | "boolean" | readonly [Shape] | { readonly [field: string]: Shape };

const PLAN: Shape = {
  teammates: [{ name: "string", role: "string", "require_plan_approval?": "boolean", "model?": "string" }],
  tasks: [
    {
      title: "string",
      description: "string",
      "target_file?": "string",
      "depends_on?": ["number"],
      "priority?": "number",
      "verify?": "string",
    },
  ],
  "auto_assign?": "boolean",
  "verify?": "string",
  "setup?": "string",
};

const CHARTER: Shape = {
  name: "string",
  goal: "string",
  plan: PLAN,
  folder: "string",
  model: "string",
  createdAt: "number",
  runId: "string",
  origin: "string",
  start: "string",
};

const ATTEMPT = {
  attempt: "number",
  base: "string",
  tree: "string",
  editsSeen: "number",
  "conflict?": { paths: ["string"], theirs: "string", merged: "string", own: { base: "string", tree: "string" } },
  "approvedPlan?": "string",
} as const;
const RESULT = { notes: "string", files: ["string"], checked: "boolean", tree: "string" } as const;

const STAGES: Record<TaskStage["kind"], Shape> = {
  waiting: {},
  drafting: { draft: "number", tree: "string", "feedback?": "string" },
  reviewing: { draft: "number", plan: "string" },
  working: { ...ATTEMPT, "feedback?": "string" },
  checking: { ...ATTEMPT, notes: "string" },
  landing: { ...ATTEMPT, ...RESULT },
  completed: RESULT,
  failed: { reason: "string", "notes?": "string", "patch?": "string", "retryable?": "boolean" },
  skipped: { reason: "string" },
};

const USAGE: Shape = {
  inputTokens: "number",
  outputTokens: "number",
  "cacheReadTokens?": "number",
  "cacheWriteTokens?": "number",
};

const LATER_RECORDS: Record<Exclude<TeamRecord["type"], "chartered">, Shape> = {
  baseline: { passed: "boolean" },
  stage: { task: "number", "teammate?": "string" },
  edited: { tree: "string", paths: ["string"] },
  spent: { agent: "string", "task?": "number", spent: { cost: "number", usage: USAGE } },
  note: { from: "string", text: "string" },
  reopened: { tree: "string" },
  ended: { "failure?": "string" },
};

/** Throws the reason if a journal that starts with this can't be used. */
export function firstRecord(value: unknown): TeamRecord {
  const version = fieldOf(value, "version");
  if (typeof version === "number" && version > VERSION) {
    throw new Error(`it has format version ${version}; upgrade indusagi-agent to read it`);
  }
  const isCharter = version === VERSION && isVariant(value, "type", { chartered: { charter: CHARTER } });
  const charter = fieldOf(value, "charter") as TeamCharter;
  if (!isCharter || !resolvePlan(charter.plan, charter.folder).ok) {
    throw new Error("it is damaged, or is not a team's journal");
  }
  return value as TeamRecord;
}

/** Throws if it is damaged. */
export function laterRecord(value: unknown): TeamRecord {
  const lacksStage = fieldOf(value, "type") === "stage" && !isVariant(fieldOf(value, "stage"), "kind", STAGES);
  if (lacksStage || !isVariant(value, "type", LATER_RECORDS)) throw new Error("not a team's record");
  return value as TeamRecord;
}

function isVariant(value: unknown, tag: string, variants: Record<string, Shape>): boolean {
  return Object.entries(variants).some(([name, shape]) => fieldOf(value, tag) === name && fits(value, shape));
}

function fits(value: unknown, shape: Shape): boolean {
  if (typeof shape === "string") return typeof value === shape;
  if (Array.isArray(shape)) return Array.isArray(value) && value.every((item) => fits(item, shape[0]));
  return Object.entries(shape).every(([field, inner]) => {
    const found = fieldOf(value, field.replace(/\?$/, ""));
    return (found === undefined && field.endsWith("?")) || fits(found, inner);
  });
}

function fieldOf(value: unknown, name: string): unknown {
  return (value as Record<string, unknown> | null | undefined)?.[name];
}
