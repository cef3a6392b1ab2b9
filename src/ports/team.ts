export interface TeammateSpec {
  readonly name: string;
  readonly role: string;
  readonly require_plan_approval?: boolean;
  readonly model?: string;
}

export interface TaskSpec {
  readonly title: string;
  readonly description: string;
  readonly target_file?: string;
  /** Indexes into the plan's tasks, from 0. */
  readonly depends_on?: readonly number[];
  /** Among ready tasks, the lowest runs first. */
  readonly priority?: number;
  readonly verify?: string;
}

/** A plan as a model or a user writes it. */
export interface TeamPlan {
  readonly teammates: readonly TeammateSpec[];
  readonly tasks: readonly TaskSpec[];
  readonly auto_assign?: boolean;
  readonly verify?: string;
  /** Prepares a worker's copy, such as `npm ci`. */
  readonly setup?: string;
}

export interface TaskAssignment {
  readonly title: string;
  readonly target_file: string | null;
  /** Null until someone claims it, in a plan without `auto_assign`. */
  readonly assigned_teammate: string | null;
  readonly depends_on: readonly number[];
}

export interface TeamPreview {
  readonly goal: string;
  readonly teammates: readonly TeammateSpec[];
  readonly tasks: readonly (TaskAssignment & { readonly verify?: string })[];
  readonly autoAssign: boolean;
  readonly verify?: string;
}

export type TaskStatus = "waiting" | "planning" | "working" | "checking" | "completed" | "failed" | "skipped";

export interface TaskReport {
  readonly title: string;
  readonly status: TaskStatus;
  readonly teammate: string | null;
  readonly attempts: number;
  /** Whether a check passed on the tree that it landed. */
  readonly checked: boolean;
  readonly notes: string;
  readonly files: readonly string[];
  readonly tokens: number;
  readonly cost: number;
  readonly reason?: string;
  /** Where work that could not land is kept. */
  readonly patch?: string;
}

export interface TeamReport {
  readonly status: "completed" | "partial" | "failed";
  readonly team_name: string;
  readonly task_assignments: readonly TaskAssignment[];
  readonly total_tasks: number;
  readonly tasks_completed: number;
  readonly tasks_failed: number;
  readonly tasks_skipped: number;
  readonly total_tokens_used: number;
  readonly total_cost: number;
  /** Why the team paused, or why the final check failed. */
  readonly reason?: string;
  readonly tasks: readonly TaskReport[];
  readonly agents: readonly { readonly name: string; readonly tokens: number; readonly cost: number }[];
}
