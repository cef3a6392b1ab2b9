import { count } from "../../../domain/text/amounts.js";
import { diffsOf } from "../../../domain/tools/results.js";
import type { TeamEvent } from "../../../ports/events.js";
import type { TaskStatus, TeamPreview, TeamReport } from "../../../ports/team.js";
import { fullText, type Line } from "../input/pastes.js";
import type { Row } from "../text/row.js";
import { muted, span, type Tone } from "../text/span.js";
import { label } from "../text/untrusted-text.js";
import { AgentLog } from "./agent-log.js";
import type { CallEntry } from "./transcript.js";

export interface BoardTask {
  /** Counted from 1. */
  readonly number: number;
  readonly title: string;
  readonly after: readonly number[];
  status: TaskStatus;
  teammate: string | undefined;
}

export function boardTask(task: TeamPreview["tasks"][number], index: number): BoardTask {
  return {
    number: index + 1,
    title: label(task.title),
    after: task.depends_on.map((dependency) => dependency + 1),
    status: "waiting",
    teammate: task.assigned_teammate ?? undefined,
  };
}

/** Whether a teammate is working on the task. */
export function isActive(task: { readonly status: TaskStatus } | undefined): boolean {
  return task?.status === "planning" || task?.status === "working" || task?.status === "checking";
}

export interface Teammate {
  readonly name: string;
  readonly log: AgentLog;
  task?: BoardTask;
  /** Steering messages that it has not yet read. */
  steering?: readonly Line[];
  /** Its last check, which is `stale` if it has edited since. */
  check?: "passed" | "failed" | "stale";
}

/** A row of the team's activity: a teammate's finished call, or news of the team's progress. */
export type ActivityItem = { readonly who: string } & ({ readonly call: CallEntry } | { readonly news: Row });

const TEAMMATE_LIMITS = { entries: 500, characters: 300_000 };
const MAX_ACTIVITY_ITEMS = 200;

/** One team's tasks, teammates and news, folded from its events. */
export class TeamBoard {
  readonly name: string;
  readonly goal: string;
  readonly tasks: readonly BoardTask[];
  readonly teammates: readonly Teammate[];
  readonly activity: ActivityItem[] = [];
  startedAt: number | undefined;
  ended: { readonly at: number; readonly report: TeamReport } | undefined;
  /** The teammate whom the user is watching and steering. Undefined means the lead. */
  selected: Teammate | undefined;

  constructor(name: string, { goal, tasks, teammates }: TeamPreview) {
    this.name = name;
    this.goal = label(goal || name);
    this.teammates = teammates.map((spec) => ({ name: spec.name, log: new AgentLog(TEAMMATE_LIMITS) }));
    this.tasks = tasks.map(boardTask);
  }

  get cost(): number {
    return this.ended?.report.total_cost ?? this.teammates.reduce((sum, { log }) => sum + (log.cost ?? 0), 0);
  }

  /** Position 0 is the lead. Positions wrap around after the last teammate. */
  select(position: number): void {
    this.selected = this.teammates[(position % (this.teammates.length + 1)) - 1];
  }

  selectNext(): void {
    this.select(this.selected ? this.teammates.indexOf(this.selected) + 2 : 1);
  }

  /** The unfinished tasks that this one depends on. */
  awaited(task: BoardTask): number[] {
    return task.after.filter((number) => this.tasks[number - 1]?.status !== "completed");
  }

  apply(event: TeamEvent, now: number): void {
    switch (event.kind) {
      case "started":
        this.startedAt = now;
        break;
      case "task":
        this.#moveTask(event, now);
        break;
      case "check":
        this.#check(event, now);
        break;
      case "review": {
        const verdict = event.approved ? span("approved", "good") : span("sent back", "warning");
        this.#addNews(
          "lead",
          [span(`plan for task ${event.task + 1} `), verdict],
          event.approved ? "" : event.feedback,
        );
        break;
      }
      case "note":
        this.#addNews(event.from, [span("note:", "keyword"), span(` ${label(event.text)}`)]);
        break;
      case "teammate":
        this.#applyTeammateEvent(event, now);
        break;
      case "ended":
        this.ended = { at: now, report: event.report };
        this.selected = undefined;
        for (const task of this.tasks) {
          const reported = event.report.tasks[task.number - 1] ?? task;
          task.status = isActive(reported) ? "waiting" : reported.status;
        }
    }
  }

  #moveTask(event: TeamEvent & { kind: "task" }, now: number): void {
    const task = this.tasks[event.task];
    if (!task) return;
    task.status = event.status;
    task.teammate = event.teammate ?? task.teammate;
    const teammate = this.#findTeammate(task.teammate);
    if (teammate && isActive(task) && teammate.task !== task) {
      teammate.task = task;
      teammate.check = undefined;
      teammate.steering = [];
      teammate.log.beginWork(now);
      teammate.log.addPrompt(`Task ${task.number}: ${task.title}`);
    }
    const landed = event.files?.length ? `landed ${count(event.files.length, "file")}` : "done";
    const headlines: Partial<Record<TaskStatus, [string, Tone]>> = {
      completed: [landed, "good"],
      failed: ["failed", "bad"],
      skipped: ["skipped", "warning"],
    };
    const headline = headlines[event.status] ?? (event.reason ? (["tried again", "warning"] as const) : undefined);
    if (headline)
      this.#addNews(task.teammate, [span(`${task.number} ${task.title} `), span(...headline)], event.reason);
  }

  #check({ task, command, passed, output }: TeamEvent & { kind: "check" }, now: number): void {
    const owner = task === undefined ? undefined : this.#findTeammate(this.tasks[task]?.teammate);
    const verdict = passed ? span("passed", "good") : span("failed", "bad");
    this.#addNews(owner?.name, [span(`${this.#nameCheck(task)} `), verdict], passed ? "" : command);
    if (!owner) return;
    owner.check = passed ? "passed" : "failed";
    const { transcript } = owner.log;
    const last = transcript.at(transcript.end - 1);
    // Its transcript has the check already, unless the check ran somewhere that sends no events.
    if (last?.kind === "call" && last.subject === command) return;
    const call = { id: "check", name: "run_command" };
    owner.log.apply({ kind: "tool_started", ...call, input: { command } }, now);
    owner.log.apply({ kind: "tool_finished", ...call, outcome: { id: call.id, output, isError: !passed } }, now);
  }

  #nameCheck(task: number | undefined): string {
    if (task !== undefined) return `check of task ${task + 1}`;
    return this.tasks.every(({ status }) => status === "waiting") ? "check before the work" : "check of the project";
  }

  #applyTeammateEvent({ teammate: name, event }: TeamEvent & { kind: "teammate" }, now: number): void {
    const teammate = this.#findTeammate(name);
    if (!teammate) return;
    teammate.log.apply(event, now);
    if (event.kind === "steered") {
      teammate.steering = teammate.steering?.filter((line) => fullText(line) !== event.input);
      teammate.log.addPrompt(event.input);
    }
    if (event.kind !== "tool_finished") return;
    const call = teammate.log.transcript.call(event.id);
    // A note is already listed, through its own event.
    if (call && !(call.name === "team_board" && call.state === "ok")) this.#record({ who: name, call });
    if (teammate.check && diffsOf(call?.detail).length > 0) teammate.check = "stale";
  }

  #addNews(who: string | undefined, headline: Row, detail = ""): void {
    this.#record({ who: who ?? "team", news: detail ? [...headline, muted(` · ${label(detail)}`)] : headline });
  }

  #record(item: ActivityItem): void {
    this.activity.push(item);
    if (this.activity.length > MAX_ACTIVITY_ITEMS) this.activity.shift();
  }

  #findTeammate(name: string | undefined): Teammate | undefined {
    return this.teammates.find((teammate) => teammate.name === name);
  }
}
