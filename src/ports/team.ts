export interface TeammateSpec {
  readonly name: string;
  readonly role: string;
  readonly require_plan_approval?: boolean;
  readonly model?: string;
  /** A named agent, whose prompt, tools and model it takes. */
  readonly agent?: string;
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
  /** It only reads, and its answer is its result. */
  readonly research?: boolean;
  /** The lead's model reviews its work before that lands. */
  readonly review?: boolean;
  /** This many attempts run side by side, on `models` in turn, and one lands. */
  readonly candidates?: number;
  readonly models?: readonly string[];
}

/** A task with what was decided about it when it was planned. */
export interface PlannedTask extends TaskSpec {
  readonly index: number;
  readonly depends_on: readonly number[];
  /** The file that it owns, relative to the project. */
  readonly owns?: string;
  /** The teammate whose role, model and approval apply, whoever is free to do it. Absent if anyone may claim it. */
  readonly assignee?: string;
  /** Set in teams of format version 1, where any task could be research without saying so. */
  readonly mayChangeNothing?: boolean;
}

/** A plan as a model or a user writes it. */
export interface TeamPlan {
  readonly teammates: readonly TeammateSpec[];
  readonly tasks: readonly TaskSpec[];
  readonly auto_assign?: boolean;
  readonly verify?: string;
  /** `verify` fails at the start, as when the job is to fix failing tests. It then judges only the final tree. */
  readonly expect_failing?: boolean;
  /** Prepares each workspace, such as `npm ci`. */
  readonly setup?: string;
  /** Paths or globs that no task may change. */
  readonly protect?: readonly string[];
}

/** What a lead changes in its team. Tasks are named by their indexes. */
export interface TeamChanges {
  /** By default, the conversation's latest team. */
  readonly team?: string;
  readonly add?: readonly TaskSpec[];
  readonly retry?: readonly number[];
  readonly cancel?: readonly number[];
  /** For the retried tasks, and for every teammate at work. */
  readonly message?: string;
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

export interface WorkReview {
  /** Why it needed a review, such as "it deletes test/a.test.js". */
  readonly reasons: readonly string[];
  readonly approved: boolean;
}

/** Ignored files that a task changed, which don't land. */
export interface LeftBehind {
  readonly paths: readonly string[];
  /** Where they are kept. It is empty if the task only deleted them. */
  readonly folder: string;
}

export interface CandidateReport {
  readonly model: string;
  readonly passed: boolean;
  readonly chosen: boolean;
  /** Why it could not be chosen. */
  readonly reason?: string;
  readonly patch?: string;
  /** The chosen one's is its task's. */
  readonly left_behind?: readonly LeftBehind[];
}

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
  /** Set if it failed because its teammate said that it couldn't go on. */
  readonly blocked?: boolean;
  /** Set if a check on its work both failed and passed on the same files. */
  readonly flaky?: boolean;
  readonly review?: WorkReview;
  readonly left_behind?: readonly LeftBehind[];
  readonly candidates?: readonly CandidateReport[];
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
  /** Why the team paused, or why its check failed at the start or the end. */
  readonly reason?: string;
  /** Sentences about what the user should know or do next, such as to install a dependency. */
  readonly advice?: readonly string[];
  /** The branch that holds a commit for each task. */
  readonly branch?: string;
  readonly tasks: readonly TaskReport[];
  readonly agents: readonly { readonly name: string; readonly tokens: number; readonly cost: number }[];
}
