import type { Spending } from "../../../ports/conversation.js";
import type { RunError, TeamEvent } from "../../../ports/events.js";
import type { Result } from "../../../ports/result.js";
import type { SnapshotStore } from "../../../ports/snapshots.js";
import type { Attempt, TaskStage, TeamLog, TeamRecord } from "../../../ports/team-store.js";
import type { SecretMask } from "../../permissions/secret-mask.js";
import { ok } from "../../result.js";
import type { Run } from "../../run/run.js";
import { MAX_ATTEMPTS } from "./prompts.js";
import { statusOf, type TaskState, type TeamState } from "./team-state.js";

/** A task's next stage, or undefined if the team has paused and the task stays as it is. */
export type NextStage = Promise<TaskStage | undefined>;

type Work = Pick<Attempt, "base" | "tree" | "conflict"> & { readonly notes?: string };

/** A running team: its state, kept in step with its log, and what a failure does to it. */
export class Team {
  #pause: RunError | undefined;

  constructor(
    readonly state: TeamState,
    private readonly log: TeamLog,
    readonly snapshots: SnapshotStore,
    private readonly run: Run,
    private readonly mask: SecretMask,
  ) {}

  get name(): string {
    return this.state.charter.name;
  }

  /** Whether the lead's run has stopped. A mere pause lets the tasks in progress go on. */
  get isHalted(): boolean {
    return this.run.haltedBy !== undefined;
  }

  /** Why no further task may start. The team can be resumed later. */
  get pausedBy(): RunError | undefined {
    return this.run.haltedBy ?? this.#pause;
  }

  pause(reason: RunError): undefined {
    this.#pause ??= reason;
    return undefined;
  }

  /** For a failure of our own, such as git's or the disk's. */
  pauseOnError(message: string): undefined {
    return this.pause({ kind: "invalid_state", message });
  }

  /** Whether the record was stored. If not, everything stops, so that nothing happens unrecorded. */
  async record(unmasked: TeamRecord): Promise<boolean> {
    const record = this.mask.applyDeep(unmasked);
    const saved = await this.log.append(record);
    if (saved.ok) this.state.apply(record);
    else this.run.halt({ kind: "invalid_state", message: saved.error });
    return saved.ok;
  }

  async emit(event: TeamEvent): Promise<void> {
    await this.run.emit({ kind: "team", team: this.name, event });
  }

  /** Stores and announces a task's next stage. False if there is none, or it could not be stored. */
  async advance(task: TaskState, stage: TaskStage | undefined): Promise<boolean> {
    if (!stage) return false;
    const before = statusOf(task);
    const trees = "base" in stage ? [stage.base, stage.tree] : "tree" in stage ? [stage.tree] : [];
    await Promise.all(trees.map((tree) => this.snapshots.retain(this.name, tree)));
    if (!(await this.record({ type: "stage", task: task.index, teammate: task.teammate, stage }))) return false;
    if (statusOf(task) !== before || ("feedback" in stage && stage.feedback)) await this.announce(task);
    return true;
  }

  announce(task: TaskState): Promise<void> {
    const { stage, index, teammate, attempts } = task;
    const reason = "reason" in stage ? stage.reason : stage.kind === "working" ? stage.feedback : undefined;
    const files = stage.kind === "completed" ? stage.files : undefined;
    return this.emit({ kind: "task", task: index, status: statusOf(task), teammate, attempt: attempts, reason, files });
  }

  /** Counts a teammate's request once for the team, and once for the lead's conversation. */
  async charge(task: TaskState, spent: Spending): Promise<void> {
    await Promise.all([
      this.record({ type: "spent", agent: task.teammate ?? "", task: task.index, spent }),
      this.run.record({ type: "spent", spent }),
    ]);
  }

  /** Fails a task, keeping whatever it changed as a patch. If that can't be kept, the team pauses, and nothing is lost. */
  async failTask(task: TaskState, reason: string, work?: Work): NextStage {
    const stage = await failedStage(this.snapshots, this.log, task, reason, work);
    return stage.ok ? stage.value : this.pauseOnError(stage.error);
  }

  /** Starts the next attempt, from `restart`. After the last attempt, fails the task. */
  async retryTask(task: TaskState, work: Attempt & Work, feedback: string, restart?: Partial<Attempt>): NextStage {
    const { attempt, base, tree, editsSeen, conflict, approvedPlan } = work;
    if (attempt >= MAX_ATTEMPTS) return this.failTask(task, `After ${attempt} attempts: ${feedback}`, work);
    const start = { base, tree, editsSeen, conflict, approvedPlan, ...restart };
    return { kind: "working", ...start, attempt: attempt + 1, feedback };
  }

  /** Handles a job's error. One that is no fault of the task pauses the team, and any other fails the task. */
  async afterError(task: TaskState, error: RunError, work?: Work): NextStage {
    if (this.isHalted || error.kind === "cost_budget" || error.kind === "invalid_state") return this.pause(error);
    const stage = await this.failTask(task, error.kind === "aborted" ? "The user stopped it." : error.message, work);
    return stage?.kind === "failed" && error.kind === "model_failed" ? { ...stage, retryable: true } : stage;
  }
}

export async function failedStage(
  snapshots: SnapshotStore,
  log: TeamLog,
  task: TaskState,
  reason: string,
  work?: Work,
): Promise<Result<TaskStage>> {
  const failed = { kind: "failed", reason, notes: work?.notes } as const;
  const own = work?.conflict?.own ?? work;
  if (!own || own.base === own.tree) return ok(failed);
  const patch = await snapshots.patch(own.base, own.tree);
  const kept = patch.ok ? await log.keepPatch(task.index, patch.value) : patch;
  return kept.ok ? ok({ ...failed, patch: kept.value }) : kept;
}
