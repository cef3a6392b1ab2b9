import type { Spending } from "../../../ports/conversation.js";
import type { RunError, TeamEvent } from "../../../ports/events.js";
import type { SnapshotStore } from "../../../ports/snapshots.js";
import type { TaskStage, TeamLog, TeamRecord } from "../../../ports/team-store.js";
import type { SecretMask } from "../../permissions/secret-mask.js";
import type { Run } from "../../run/run.js";
import { statusOf, type TaskState, type TeamState } from "./team-state.js";

/** A running team: its state, kept in step with its log, and whether it has paused. */
export class Team {
  #pause: RunError | undefined;

  constructor(
    readonly state: TeamState,
    readonly log: TeamLog,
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
}
