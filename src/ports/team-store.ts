import type { Spending } from "./conversation.js";
import type { Result } from "./result.js";
import type { TreeId } from "./snapshots.js";
import type { TeamPlan } from "./team.js";

export interface Conflict {
  readonly paths: readonly string[];
  /** The project's side, and the merge that the teammate was handed. */
  readonly theirs: TreeId;
  readonly merged: TreeId;
  /** The teammate's work before the merge, which is what is kept if the conflict is never resolved. */
  readonly own: { readonly base: TreeId; readonly tree: TreeId };
}

/** The work of one attempt: `tree`, made from `base`. */
export interface Attempt {
  readonly attempt: number;
  readonly base: TreeId;
  readonly tree: TreeId;
  /** How many outside edits the team had noticed when `base` was taken. */
  readonly editsSeen: number;
  /** Set until the teammate has resolved it. */
  readonly conflict?: Conflict;
  readonly approvedPlan?: string;
}

interface Landed {
  readonly notes: string;
  readonly files: readonly string[];
  readonly checked: boolean;
}

/** Where a task stands, with all that is needed to carry on from there. */
export type TaskStage =
  | { readonly kind: "waiting" }
  | { readonly kind: "drafting"; readonly draft: number; readonly tree: TreeId; readonly feedback?: string }
  | { readonly kind: "reviewing"; readonly draft: number; readonly plan: string }
  | ({ readonly kind: "working"; readonly feedback?: string } & Attempt)
  | ({ readonly kind: "checking"; readonly notes: string } & Attempt)
  /** The project is being changed from `base` to `tree`. */
  | ({ readonly kind: "landing" } & Landed & Attempt)
  | ({ readonly kind: "completed"; readonly tree: TreeId } & Landed)
  | {
      readonly kind: "failed";
      readonly reason: string;
      readonly notes?: string;
      readonly patch?: string;
      /** The model was unavailable, which is no fault of the task. */
      readonly retryable?: boolean;
    }
  | { readonly kind: "skipped"; readonly reason: string };

export interface TeamDefinition {
  readonly name: string;
  /** The user's request. */
  readonly goal: string;
  readonly plan: TeamPlan;
  /** The working folder, relative to the project. */
  readonly folder: string;
  readonly model: string;
  readonly createdAt: number;
  /** The run that undo records the team's changes under. */
  readonly runId: string;
  /** The conversation and the tool call that started the team. */
  readonly origin: string;
  readonly start: TreeId;
}

export type TeamRecord =
  | { readonly version: 1; readonly type: "chartered"; readonly charter: TeamDefinition }
  /** Whether the plan's check passed on the starting tree. */
  | { readonly type: "baseline"; readonly passed: boolean }
  | { readonly type: "stage"; readonly task: number; readonly teammate?: string; readonly stage: TaskStage }
  /** Someone outside the team changed the project. */
  | { readonly type: "edited"; readonly tree: TreeId; readonly paths: readonly string[] }
  | { readonly type: "spent"; readonly agent: string; readonly task?: number; readonly spent: Spending }
  | { readonly type: "note"; readonly from: string; readonly text: string }
  /** An ended team starts its retryable tasks afresh, and those that were skipped, from this tree. */
  | { readonly type: "reopened"; readonly tree: TreeId }
  /** `failure` says why the team as a whole failed. */
  | { readonly type: "ended"; readonly failure?: string };

/** The sole writer of one team's records, until it is closed. */
export interface TeamLog {
  append(record: TeamRecord): Promise<Result<void>>;
  /** Stores work that could not land, and returns where. */
  keepPatch(task: number, patch: string): Promise<Result<string>>;
  close(): Promise<void>;
}

/** One project's teams. */
export interface TeamStore {
  create(name: string): Promise<Result<TeamLog>>;
  /** Fails, naming the lock's holder, while another process leads the team. */
  open(name: string): Promise<Result<{ readonly log: TeamLog; readonly records: readonly TeamRecord[] }>>;
  /** Each team's records, newest team first. A damaged one is left out. */
  list(): Promise<readonly (readonly TeamRecord[])[]>;
}
