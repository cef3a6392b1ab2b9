import type { Spending } from "../../../ports/conversation.js";
import type { RunError, TeamEvent } from "../../../ports/events.js";
import type { TaskExecutor } from "../../../ports/executor.js";
import type { SnapshotStore } from "../../../ports/snapshots.js";
import type { TaskStage, TeamLog, TeamRecord } from "../../../ports/team-store.js";
import type { TurnRecorder } from "../../../ports/undo.js";
import type { LeadContext } from "../../agent/team-runner.js";
import type { SecretMask } from "../../permissions/secret-mask.js";
import { SerialQueue } from "../../serial-queue.js";
import { statusOf, type TaskState, type TeamState } from "./team-state.js";

export interface TeamParts {
  readonly host: LeadContext;
  readonly log: TeamLog;
  readonly snapshots: SnapshotStore;
  readonly executor: TaskExecutor;
  readonly mask: SecretMask;
  readonly recorder: TurnRecorder | undefined;
  /** The `provider/id` of each teammate that has a model of its own. */
  readonly models: ReadonlyMap<string, string>;
}

/** A team at work: its state, kept in step with its log, and what its tasks share. */
export class Team {
  /** One task lands at a time, so each is checked on exactly the tree that it leaves behind. */
  readonly landings = new SerialQueue();
  #pause: RunError | undefined;
  #checks = 0;

  constructor(
    readonly state: TeamState,
    readonly parts: TeamParts,
  ) {}

  get name(): string {
    return this.state.charter.name;
  }

  /** Why no further step may start. The team can be resumed later. */
  get pausedBy(): RunError | undefined {
    return this.parts.host.run.haltedBy ?? this.#pause;
  }

  pause(reason: RunError): undefined {
    this.#pause ??= reason;
    return undefined;
  }

  /** Numbers the checks of this sitting. */
  nextCheck(): number {
    return ++this.#checks;
  }

  /** Whether the record was stored. If not, everything stops, so that nothing happens unrecorded. */
  async record(unmasked: TeamRecord): Promise<boolean> {
    const record = this.parts.mask.applyDeep(unmasked);
    const saved = await this.parts.log.append(record);
    if (saved.ok) this.state.apply(record);
    else this.parts.host.run.halt({ kind: "invalid_state", message: saved.error });
    return saved.ok;
  }

  async emit(event: TeamEvent): Promise<void> {
    await this.parts.host.run.emit({ kind: "team", team: this.name, event });
  }

  async advance(task: TaskState, stage: TaskStage): Promise<boolean> {
    const before = statusOf(task);
    const trees = "base" in stage ? [stage.base, stage.tree] : "tree" in stage ? [stage.tree] : [];
    await Promise.all(trees.map((tree) => this.parts.snapshots.retain(this.name, tree)));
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
      this.parts.host.run.record({ type: "spent", spent }),
    ]);
  }
}
