import type { JobSummary } from "./jobs.js";
import type { Message, TaskItem, ToolCallBlock, ToolDetail, Usage } from "./message.js";
import type { ProviderAnswer } from "./model.js";
import type { ApprovalRequest, PendingApproval } from "./permission.js";
import type { Remedy } from "./remedy.js";
import type { TaskStatus, TeamPreview, TeamReport } from "./team.js";

export type Phase = "idle" | "invoking" | "streaming" | "dispatching" | "compacting" | "settled" | "faulted";

export interface RunError extends ProviderAnswer {
  readonly kind:
    | "model_failed"
    | "tool_failed"
    | "aborted"
    | "compaction_failed"
    | "turn_budget"
    | "cost_budget"
    | "invalid_state"
    | "internal_error";
  /**
   * Narrows `model_failed`.
   * - `refusal`: the model declined to answer
   * - `auth`: the provider refused the credential
   * - `output_limit`: its replies kept reaching the output limit
   * - `repetition`: it kept repeating calls that fail
   * - `output_schema`: its answers kept failing the output schema
   */
  readonly code?: "refusal" | "auth" | "output_limit" | "repetition" | "output_schema";
  /** Set if the provider's failure may pass, as a rate limit does, so that the same run could work later. */
  readonly retryable?: boolean;
  /** What would help. Before the error leaves its run, the front door's words for this are added to `message`. */
  readonly remedy?: Remedy;
  readonly message: string;
}

export interface Snapshot {
  readonly runId: string;
  readonly sessionId: string;
  readonly phase: Phase;
  readonly messages: readonly Message[];
  /** Calls that have no result yet. */
  readonly pending: readonly ToolCallBlock[];
  readonly usageTotal: Usage;
  readonly model: string;
  readonly error?: RunError;
  /** What the conversation waits for, after a run with `approvals: "later"`. */
  readonly approval?: PendingApproval;
}

export interface ToolOutcome {
  readonly id: string;
  readonly output: string;
  readonly isError: boolean;
  readonly detail?: ToolDetail;
}

/** A team's life: `planned`, `started`, then tasks and teammates at work, then `ended`. */
export type TeamEvent =
  | { readonly kind: "planned"; readonly preview: TeamPreview }
  | { readonly kind: "started"; readonly resumed: boolean }
  | {
      readonly kind: "task";
      readonly task: number;
      readonly status: TaskStatus;
      readonly teammate?: string;
      readonly attempt?: number;
      /** Why it failed, was skipped or went back to its teammate. */
      readonly reason?: string;
      /** The files that it merged into the project. */
      readonly files?: readonly string[];
      /** For a completed task, whether a check passed on exactly what landed. */
      readonly checked?: boolean;
    }
  /** Without `task`, a check on the project alone, as on the starting or the final tree. */
  | {
      readonly kind: "check";
      readonly task?: number;
      /** Every task whose work was checked, `task` among them. */
      readonly tasks?: readonly number[];
      /** Set if it judged one of the task's candidates, which count from 1. */
      readonly candidate?: number;
      readonly command: string;
      readonly passed: boolean;
      /** Set if it passed after it had failed on the same files. */
      readonly flaky?: boolean;
      readonly output: string;
    }
  | {
      readonly kind: "review";
      readonly task: number;
      readonly approved: boolean;
      readonly feedback: string;
      /** Set for a review of work, and absent for one of a plan. */
      readonly reasons?: readonly string[];
    }
  /** The lead has added tasks, and this is the whole plan now. */
  | { readonly kind: "replanned"; readonly preview: TeamPreview }
  | { readonly kind: "note"; readonly from: string; readonly text: string }
  | {
      readonly kind: "teammate";
      readonly teammate: string;
      readonly task: number;
      /** Tells apart the agents that work on one task under one name. It counts from 1. */
      readonly candidate?: number;
      readonly event: RunEvent;
    }
  | { readonly kind: "ended"; readonly report: TeamReport };

/** Everything that a front door can show. It is plain JSON, and any text in it is untrusted. */
export type RunEvent =
  /** A submit begins. */
  | { readonly kind: "snapshot"; readonly snapshot: Snapshot }
  | { readonly kind: "text_delta"; readonly delta: string }
  | { readonly kind: "thinking_delta"; readonly delta: string }
  /** The model is still writing a long call. `chars` counts the arguments in its reply so far. */
  | { readonly kind: "tool_drafting"; readonly name: string; readonly chars: number }
  | { readonly kind: "tool_started"; readonly id: string; readonly name: string; readonly input: unknown }
  | { readonly kind: "tool_output"; readonly id: string; readonly delta: string }
  | { readonly kind: "tool_finished"; readonly id: string; readonly name: string; readonly outcome: ToolOutcome }
  /** Withdraws every delta since the last `snapshot` or `usage` event. */
  | {
      readonly kind: "retry";
      readonly attempt: number;
      readonly maxAttempts: number;
      readonly delayMs: number;
      readonly reason: string;
    }
  /** One request ended. `cost` is absent if the model has no price. */
  | {
      readonly kind: "usage";
      readonly usage: Usage;
      readonly cost?: number;
      readonly contextTokens: number;
      readonly contextWindow: number;
    }
  | { readonly kind: "tasks"; readonly items: readonly TaskItem[] }
  /** A steering message entered the history. */
  | { readonly kind: "steered"; readonly input: string }
  | {
      readonly kind: "compaction";
      readonly strategy: "prune" | "summarise" | "truncate";
      readonly tokensBefore: number;
      readonly tokensAfter: number;
    }
  | { readonly kind: "approval_requested"; readonly id: string; readonly request: ApprovalRequest }
  | { readonly kind: "approval_settled"; readonly id: string; readonly allow: boolean }
  /** The model asks the user something. The answer may be one of the options, or any text. */
  | {
      readonly kind: "question_asked";
      readonly id: string;
      readonly question: string;
      readonly options: readonly string[];
    }
  | { readonly kind: "question_settled"; readonly id: string }
  /** A background command began or ended. It may come between runs. */
  | { readonly kind: "job"; readonly job: JobSummary }
  /** An event of the subagent that the tool call `call` started. */
  | { readonly kind: "subagent"; readonly call: string; readonly name: string; readonly event: RunEvent }
  | { readonly kind: "team"; readonly team: string; readonly event: TeamEvent }
  /** Words for the user, on one line or many. `diff` is a unified diff. */
  | { readonly kind: "notice"; readonly level: "info" | "warning" | "error" | "diff"; readonly text: string }
  /** The session now shows another conversation: new, resumed or forked. */
  | { readonly kind: "conversation"; readonly snapshot: Snapshot; readonly tasks: readonly TaskItem[] }
  | { readonly kind: "settled"; readonly snapshot: Snapshot }
  | { readonly kind: "faulted"; readonly error: RunError; readonly snapshot: Snapshot };

/** Return a promise to hold the run back until it settles. */
export type RunListener = (event: RunEvent) => unknown;

/** Delivers an event at once. It returns a promise only if a listener applies backpressure. */
export type Emit = (event: RunEvent) => void | Promise<void>;
