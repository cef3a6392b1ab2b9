import type { NamedAgent } from "./agents.js";
import type { Budget } from "./budget.js";
import type { Emit, RunError } from "./events.js";
import type { Effort } from "./model.js";
import type { Approver, PermissionMode, PermissionRules } from "./permission.js";
import type { Leftovers, TreeId } from "./snapshots.js";

interface JobBase {
  /** Unique within the team, of `[\w-]`. A job with the same id is the same job, sent again after a crash. */
  readonly id: string;
  readonly team: string;
  /** The agent's name in approval requests. */
  readonly agent: string;
  /** `provider/id`. */
  readonly model: string;
  /** The widest permission mode for the job. An executor may narrow it. */
  readonly mode: PermissionMode;
  /** The tree to work on, and the one that `git diff` compares it with. */
  readonly tree: TreeId;
  readonly base: TreeId;
  /** The working folder, relative to the project. */
  readonly folder: string;
  /** The name of the project's own folder. */
  readonly projectName?: string;
  /** Runs first in each new workspace. */
  readonly setup?: string;
  /** The ids of earlier jobs whose installed dependencies and generated files this one needs. */
  readonly carry?: readonly string[];
  /** The ignore rules of the lead's store, for an executor on another machine. */
  readonly ignoreRules?: string;
  /** The lead's rules that narrow, which an executor on another machine adds to its own. */
  readonly rules?: Omit<PermissionRules, "allow">;
  /** Likewise its sandbox settings. A path to hide is absolute, or starts at `~/` or in the project. */
  readonly sandbox?: { readonly hide?: readonly string[]; readonly network?: false; readonly isolated?: true };
  /** The lead's span for this job, so that an executor on another machine can add to the same trace. */
  readonly traceparent?: string;
}

/** One draft or attempt of a task. The jobs of a task share a conversation. */
export interface WorkJob extends JobBase {
  readonly kind: "work";
  readonly task: number;
  /** Which of several attempts side by side this is. Each has a conversation of its own. */
  readonly candidate?: number;
  /** The prompt and tools of the named agent that the teammate is. */
  readonly persona?: Pick<NamedAgent, "prompt" | "tools">;
  /** Opens the conversation, if this executor doesn't hold it already. */
  readonly brief: string;
  /** What to do now. It differs in each job of a task. */
  readonly instruction: string;
  /** Only a plan or an answer is wanted, so nothing may be written, and no workspace is needed. */
  readonly drafting: boolean;
  /** Files that other unfinished tasks own, and ignored files to capture all the same. Relative to the project. */
  readonly offLimits: readonly string[];
  readonly include: readonly string[];
  /** Globs that no task may change. */
  readonly protect?: readonly string[];
  readonly limits: { readonly maxIterations?: number; readonly maxTokens?: number; readonly effort?: Effort };
}

/** A check. It fails if it rewrites a file that differs from `base`, since it then passed on another tree. */
export interface CheckJob extends JobBase {
  readonly kind: "check";
  readonly command: string;
}

/** Plain JSON, so that it can cross a queue. */
export type TaskJob = WorkJob | CheckJob;

/** A teammate's own word that it did no work, or not all of it. */
export interface Claim {
  readonly status: "blocked" | "nothing_to_do";
  readonly reason: string;
}

/** Plain JSON. */
export interface TaskOutcome {
  /** The teammate's final answer, or the check's output. */
  readonly text: string;
  /** The files as the teammate left them, after an error too. The lead's store has this tree. */
  readonly tree?: TreeId;
  readonly leftovers?: Leftovers;
  readonly claim?: Claim;
  /** Set by a check that ran. */
  readonly passed?: boolean;
  readonly error?: RunError;
}

export interface TeamNews {
  /** Board notes and the user's steering, worded for the teammate. Each is returned once. */
  readonly messages: readonly string[];
  /** The lead's mode now. */
  readonly mode: PermissionMode;
}

/** A running job's connection to its lead. All that it carries is plain JSON. */
export interface LeadChannel extends Approver, Budget {
  readonly emit: Emit;
  /** Posts a note, if one is given, and returns the board as text. */
  board(note?: string): Promise<string>;
  /** With `closing`, only steering is returned, and if there is none the lead accepts no more. */
  news(closing: boolean): Promise<TeamNews>;
}

/** Runs a team's jobs, here or on other machines. */
export interface TaskExecutor {
  /** Whether resuming a team needs the queue's address again. */
  readonly usesQueue?: boolean;
  /** Resolves soon after the signal fires, and never throws. An interrupted job, sent again, carries on if it can. */
  execute(job: TaskJob, channel: LeadChannel, signal: AbortSignal): Promise<TaskOutcome>;
  /** The lead has stored the job's outcome, so whatever was kept for it can go. */
  acknowledge(job: Pick<TaskJob, "team" | "id">): Promise<void>;
  /** The lead is leaving. If the team has `finished`, its data is removed. */
  close(team: string, finished: boolean): Promise<void>;
}
