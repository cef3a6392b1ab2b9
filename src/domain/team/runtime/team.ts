import type { Spending } from "../../../ports/conversation.js";
import type { RunError, TeamEvent } from "../../../ports/events.js";
import type { Result } from "../../../ports/result.js";
import type { SnapshotStore } from "../../../ports/snapshots.js";
import type { Attempt, TaskStage, TeamLog, TeamRecord, WorkFacts } from "../../../ports/team-store.js";
import { onAbort } from "../../abort.js";
import type { SecretMask } from "../../permissions/secret-mask.js";
import { ok } from "../../result.js";
import type { Run } from "../../run/run.js";
import { MAX_ATTEMPTS } from "./prompts.js";
import { TeamSpans } from "./team-spans.js";
import { factsOf, isOver, statusOf, type TaskState, type TeamState } from "./team-state.js";

export const JOURNAL_UNWRITABLE = "the team's journal can't be written";

/** A task's next stage, or undefined if the team has paused and the task stays as it is. */
export type NextStage = Promise<TaskStage | undefined>;

export type Work = Pick<Attempt, "base" | "tree" | "conflict"> & WorkFacts & { readonly notes?: string };

/** A running team: its state, kept in step with its log, and what a failure does to it. */
export class Team {
  readonly spans: TeamSpans;
  #pause: RunError | undefined;
  #cancelledAll: string | undefined;
  readonly #cancellations = new Map<TaskState, AbortController>();
  readonly #sleepers: (() => void)[] = [];

  constructor(
    readonly state: TeamState,
    readonly log: TeamLog,
    readonly snapshots: SnapshotStore,
    private readonly run: Run,
    private readonly mask: SecretMask,
  ) {
    this.spans = new TeamSpans(run.tracing, this.name);
  }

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
    this.wake();
    return undefined;
  }

  /** For a failure of our own, such as git's or the disk's. */
  pauseOnError(message: string): undefined {
    return this.pause({ kind: "invalid_state", message });
  }

  /** Settles at the next `wake`, which follows whatever may let a task start or the team end. */
  nextChange(): Promise<void> {
    return new Promise((resolve) => this.#sleepers.push(resolve));
  }

  wake(): void {
    for (const resolve of this.#sleepers.splice(0)) resolve();
  }

  /** Stops a task's jobs. Its driver then ends it, and keeps its work. */
  cancel(task: TaskState, reason: string): void {
    if (!isOver(task)) this.#cancellationOf(task).abort(reason);
    this.wake();
  }

  /** Cancels every task, including those that are added or retried later in this run. */
  cancelAll(reason: string): void {
    this.#cancelledAll = reason;
    for (const task of this.state.tasks) this.cancel(task, reason);
  }

  /** The reason, if the task was cancelled. */
  cancelled(task: TaskState): string | undefined {
    return this.#cancellations.get(task)?.signal.reason ?? this.#cancelledAll;
  }

  /** Calls `act` if the task is cancelled, or the lead's run stops. Returns a function that stops listening. */
  onStop(task: TaskState | undefined, act: () => void): () => void {
    const listening = [this.run.signal, task && this.#cancellationOf(task).signal].map((one) => onAbort(one, act));
    return () => {
      for (const stop of listening) stop();
    };
  }

  /** Whether the record was stored. If not, everything stops, so that nothing happens unrecorded. */
  async record(unmasked: TeamRecord): Promise<boolean> {
    const record = this.mask.applyDeep(unmasked);
    const saved = await this.log.append(record);
    if (saved.ok) this.state.apply(record);
    else this.run.halt({ kind: "invalid_state", message: saved.error });
    if (!saved.ok) this.wake();
    return saved.ok;
  }

  async emit(event: TeamEvent): Promise<void> {
    await this.run.emit({ kind: "team", team: this.name, event });
  }

  /** Stores and announces a task's next stage. False if there is none, or it could not be stored. */
  async advance(task: TaskState, stage: TaskStage | undefined): Promise<boolean> {
    if (!stage) return false;
    const before = statusOf(task);
    const trees = new Set([("base" in stage && stage.base) || [], "tree" in stage ? stage.tree : []].flat());
    await Promise.all(Array.from(trees, (tree) => this.snapshots.retain(this.name, tree)));
    if (!(await this.record({ type: "stage", task: task.index, teammate: task.teammate, stage }))) return false;
    if (stage.kind === "waiting") this.#cancellations.delete(task);
    if (statusOf(task) !== before || (stage.kind !== "competing" && "feedback" in stage && stage.feedback))
      await this.announce(task);
    return true;
  }

  announce(task: TaskState): Promise<void> {
    const { stage, index, teammate, attempts } = task;
    const reason = "reason" in stage ? stage.reason : stage.kind === "working" ? stage.feedback : undefined;
    const result = stage.kind === "completed" && { files: stage.files, checked: stage.checked };
    return this.emit({
      kind: "task",
      task: index,
      status: statusOf(task),
      teammate,
      attempt: attempts,
      reason,
      ...result,
    });
  }

  /** Counts a teammate's request once for the team, and once for the lead's conversation. */
  async charge(task: TaskState, spent: Spending): Promise<void> {
    await Promise.all([
      this.record({ type: "spent", agent: task.teammate ?? "", task: task.index, spent }),
      this.run.record({ type: "spent", spent }),
    ]);
  }

  /** Counts a request in which the lead's model judged a task. The lead's conversation has counted it already. */
  chargeLead(task: TaskState, spent: Spending): Promise<boolean> {
    return this.record({ type: "spent", agent: "lead", task: task.index, spent });
  }

  /** Fails a task, keeping whatever it changed as a patch. If that can't be kept, the team pauses, and nothing is lost. */
  async failTask(task: TaskState, reason: string, work?: Work): NextStage {
    const stage = await failedStage(this.snapshots, this.log, task, reason, work);
    return stage.ok ? stage.value : this.pauseOnError(stage.error);
  }

  /** Starts the next attempt, from `restart`. After the last attempt, fails the task. */
  async retryTask(task: TaskState, work: Attempt & Work, feedback: string, restart?: Partial<Attempt>): NextStage {
    const { attempt } = work;
    if (attempt >= MAX_ATTEMPTS) return this.failTask(task, `After ${attempt} attempts: ${feedback}`, work);
    return { kind: "working", ...attemptOf(work), ...restart, attempt: attempt + 1, feedback };
  }

  /** Handles a job's error. One that is no fault of the task pauses the team, and any other fails the task. */
  async afterError(task: TaskState, error: RunError, work?: Work): NextStage {
    if (this.pausesFor(error)) return this.pause(error);
    const reason = error.kind === "aborted" ? (this.cancelled(task) ?? "The user stopped it.") : error.message;
    const stage = await this.failTask(task, reason, work);
    return stage?.kind === "failed" && error.kind === "model_failed" ? { ...stage, retryable: true } : stage;
  }

  pausesFor({ kind }: RunError): boolean {
    return this.isHalted || kind === "cost_budget" || kind === "invalid_state";
  }

  #cancellationOf(task: TaskState): AbortController {
    const cancellation = this.#cancellations.get(task) ?? new AbortController();
    this.#cancellations.set(task, cancellation);
    return cancellation;
  }
}

/** What a stage hands on to the next. */
export function attemptOf(work: Attempt): Attempt {
  const { attempt, round, candidate, base, tree, editsSeen, conflict, approvedPlan, earlierAnswer } = work;
  return { attempt, round, candidate, base, tree, editsSeen, conflict, approvedPlan, earlierAnswer, ...factsOf(work) };
}

/** The name of the patch of a task's work. Each new start of the task has its own, so that none is overwritten. */
export function patchName({ index, round }: Pick<TaskState, "index" | "round">): string {
  return round > 0 ? `task-${index}-round-${round}` : `task-${index}`;
}

/** Stores work as a patch, and gives its path. Undefined if it changes nothing. */
export async function keepWork(
  snapshots: SnapshotStore,
  log: TeamLog,
  name: string,
  { base, tree }: Pick<Work, "base" | "tree">,
): Promise<Result<string | undefined>> {
  if (base === tree) return ok(undefined);
  const patch = await snapshots.patch(base, tree);
  return patch.ok ? log.keepPatch(name, patch.value) : patch;
}

export async function failedStage(
  snapshots: SnapshotStore,
  log: TeamLog,
  task: TaskState,
  reason: string,
  work?: Work,
): Promise<Result<TaskStage>> {
  const kept = work ? await keepWork(snapshots, log, patchName(task), work.conflict?.own ?? work) : ok(undefined);
  return kept.ok ? ok({ kind: "failed", reason, notes: work?.notes, patch: kept.value, ...factsOf(work) }) : kept;
}
