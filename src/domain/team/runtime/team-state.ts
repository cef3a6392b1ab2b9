import type { Spending } from "../../../ports/conversation.js";
import type { TreeId } from "../../../ports/snapshots.js";
import type { TaskStatus } from "../../../ports/team.js";
import type { TaskStage, TeamDefinition, TeamRecord } from "../../../ports/team-store.js";
import { addSpending, NOTHING_SPENT } from "../../conversation/usage.js";
import { type PlannedTask, resolvePlan } from "../plan/plan.js";

export type Stage<Kind extends TaskStage["kind"]> = Extract<TaskStage, { kind: Kind }>;

export interface TaskState extends PlannedTask {
  stage: TaskStage;
  teammate?: string;
  attempts: number;
  spent: Spending;
}

const STATUSES: Record<TaskStage["kind"], TaskStatus> = {
  waiting: "waiting",
  drafting: "planning",
  reviewing: "planning",
  working: "working",
  checking: "checking",
  landing: "checking",
  completed: "completed",
  failed: "failed",
  skipped: "skipped",
};

export function statusOf({ stage }: TaskState): TaskStatus {
  return STATUSES[stage.kind];
}

export function isOver({ stage }: TaskState): boolean {
  return stage.kind === "completed" || stage.kind === "failed" || stage.kind === "skipped";
}

export function isRetryable({ stage }: TaskState): boolean {
  return stage.kind === "failed" && stage.retryable === true;
}

/** The paths that are captured from the start: the working folder, with a final slash, and the tasks' own files. */
export function coveredAtStart(folder: string, tasks: readonly PlannedTask[]): string[] {
  return [...(folder === "." ? [] : [`${folder}/`]), ...tasks.flatMap(({ owns }) => owns ?? [])];
}

/** A team, as the fold of its records. */
export class TeamState {
  readonly tasks: readonly TaskState[];
  /** The project as the team last saw it. */
  head: TreeId;
  baselinePassed: boolean | undefined;
  /** Each file that was changed from outside, in the order noticed. */
  outsideEdits: readonly string[] = [];
  readonly notes: { readonly from: string; readonly text: string }[] = [];
  readonly spentBy = new Map<string, Spending>();
  ending: { readonly failure?: string } | undefined;

  constructor(
    readonly charter: TeamDefinition,
    tasks: readonly PlannedTask[],
  ) {
    this.head = charter.start;
    const unstarted = { stage: { kind: "waiting" }, attempts: 0, spent: NOTHING_SPENT } as const;
    this.tasks = tasks.map((task) => ({ ...task, ...unstarted, teammate: task.assignee }));
  }

  /** Undefined if the records are not a team's. */
  static fold([first, ...rest]: readonly TeamRecord[]): TeamState | undefined {
    if (first?.type !== "chartered") return undefined;
    const tasks = resolvePlan(first.charter.plan, first.charter.folder);
    if (!tasks.ok) return undefined;
    const state = new TeamState(first.charter, tasks.value);
    for (const record of rest) state.apply(record);
    return state;
  }

  /** The paths that are captured even if git ignores them. */
  get coveredFiles(): string[] {
    const landed = this.tasks.flatMap(({ stage }) => (stage.kind === "completed" ? stage.files : []));
    return [...coveredAtStart(this.charter.folder, this.tasks), ...landed];
  }

  /** Whether resuming has anything to do. */
  get isResumable(): boolean {
    return !this.ending || this.tasks.some(isRetryable);
  }

  /** The commands that must pass before a task lands. */
  checksFor({ verify }: TaskState, changesFiles: boolean): string[] {
    const shared = this.baselinePassed && changesFiles ? this.charter.plan.verify : undefined;
    return [...new Set([verify, shared].flatMap((check) => check || []))];
  }

  /** The files that this task must leave to other unfinished tasks. */
  offLimitsTo(task: TaskState): string[] {
    return this.tasks.flatMap((other) => (other === task || isOver(other) ? [] : (other.owns ?? [])));
  }

  apply(record: TeamRecord): void {
    switch (record.type) {
      case "baseline":
        this.baselinePassed = record.passed;
        break;
      case "stage":
        this.#advance(record);
        break;
      case "edited":
        this.head = record.tree;
        this.outsideEdits = [...this.outsideEdits, ...record.paths];
        break;
      case "spent": {
        const task = this.tasks[record.task ?? -1];
        if (task) task.spent = addSpending(task.spent, record.spent);
        this.spentBy.set(record.agent, addSpending(this.spentBy.get(record.agent) ?? NOTHING_SPENT, record.spent));
        break;
      }
      case "note":
        this.notes.push(record);
        break;
      case "reopened":
        this.head = record.tree;
        this.ending = undefined;
        for (const task of this.tasks) {
          if (isRetryable(task) || task.stage.kind === "skipped") task.stage = { kind: "waiting" };
        }
        break;
      case "ended":
        this.ending = record;
    }
  }

  #advance({ task: index, teammate, stage }: Extract<TeamRecord, { type: "stage" }>): void {
    const task = this.tasks[index];
    if (!task) return;
    task.stage = stage;
    task.teammate = teammate ?? task.teammate;
    if ("attempt" in stage) task.attempts = stage.attempt;
    if (stage.kind === "completed") this.head = stage.tree;
  }
}
