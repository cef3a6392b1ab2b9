import { head } from "../../../domain/text/clip.js";
import { isInterim } from "../../../domain/text/result-wording.js";
import { diffsOf } from "../../../domain/tools/results.js";
import type { RunEvent, TeamEvent } from "../../../ports/events.js";
import type { TaskStatus, TeamPreview, TeamReport } from "../../../ports/team.js";
import { excerpt } from "../../repl/describe-report.js";
import { agentName, checkedTasks } from "../../repl/describe-team-event.js";
import { isTeamTool } from "../../repl/team-calls.js";
import { fullText, type Line } from "../input/pastes.js";
import type { Row } from "../text/row.js";
import { muted, span } from "../text/span.js";
import { label } from "../text/untrusted-text.js";
import { AgentLog } from "./agent-log.js";
import { checkHeadline, reviewHeadline, taskHeadline } from "./team-news.js";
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
  /** Each of a task's candidates has a row of its own, under its teammate's name. */
  readonly candidate?: number;
  /** Set once a candidate has given its answer. */
  hasEnded?: boolean;
  readonly log: AgentLog;
  task?: BoardTask;
  /** Steering messages that it has not yet read. */
  steering?: readonly Line[];
  /** Its last check, which is `stale` if it has edited since, and `none` if its work landed unchecked. */
  check?: "passed" | "failed" | "flaky" | "stale" | "none";
}

export function titleOf({ name, candidate }: Teammate): string {
  return agentName(name, candidate);
}

/** A row of the team's activity: a teammate's finished call, or news of the team's progress. */
export type ActivityItem = { readonly who: string } & ({ readonly call: CallEntry } | { readonly news: Row });

const TEAMMATE_LIMITS = { entries: 500, characters: 300_000 };
const MAX_ACTIVITY_ITEMS = 200;
const MAX_LEAD_CHARS = 1000;
const CHECK_OUTPUT_LINES = 5;

/** One team's tasks, teammates and news, folded from its events. */
export class TeamBoard {
  readonly name: string;
  readonly goal: string;
  readonly tasks: BoardTask[];
  readonly teammates: Teammate[];
  readonly activity: ActivityItem[] = [];
  startedAt: number | undefined;
  ended: { readonly at: number; readonly report: TeamReport } | undefined;
  /** The teammate whom the user is watching and steering. Undefined means the lead. */
  selected: Teammate | undefined;
  /** Whether the lead is taking steps, as it does when a task fails or the user steers it. */
  isLeadAwake = false;
  #leadSays = "";
  #hasLanded = false;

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

  /** The candidates that work on a teammate's task in its place. */
  candidatesOf({ name, candidate, task }: Teammate): Teammate[] {
    if (candidate !== undefined) return [];
    return this.teammates.filter((one) => one.name === name && one.candidate !== undefined && one.task === task);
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
      case "review":
        this.#addNews("lead", reviewHeadline(event), event.approved ? event.reasons?.join("; ") : event.feedback);
        break;
      case "replanned":
        this.#addTasks(event.preview);
        break;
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

  /** Lists what the lead says and does when it wakes, since the board covers its transcript. */
  followLead(event: RunEvent, { transcript }: AgentLog): void {
    if (event.kind === "text_delta") this.#leadSays = head(this.#leadSays + event.delta, MAX_LEAD_CHARS);
    if (event.kind === "usage" && this.#leadSays.trim()) this.#addNews("lead", [span(label(this.#leadSays))]);
    if (event.kind === "usage" || event.kind === "retry") this.#leadSays = "";
    if (event.kind === "steered") this.#addNews("you", [span(label(event.input))]);
    if (event.kind === "notice") this.#addNews(undefined, [span(label(event.text), "warning")]);

    const call =
      event.kind === "tool_started" || event.kind === "tool_finished" ? transcript.call(event.id) : undefined;
    const startsWaiting = event.kind === "tool_started" && isTeamTool(event.name);
    if (call && startsWaiting) this.#addNews("lead", [span("team:", "keyword"), span(` ${label(call.subject)}`)]);
    if (call && event.kind === "tool_finished" && !isInterim(call.text)) this.#record({ who: "lead", call });
    if (startsWaiting || event.kind === "usage") this.isLeadAwake = false;
    else if (call || event.kind.endsWith("_delta") || event.kind === "steered") this.isLeadAwake = true;
  }

  #moveTask(event: TeamEvent & { kind: "task" }, now: number): void {
    const task = this.tasks[event.task];
    if (!task) return;
    task.status = event.status;
    task.teammate = event.teammate ?? task.teammate;
    this.#hasLanded ||= Boolean(event.files?.length);
    const teammate = this.#findTeammate(task.teammate);
    // A teammate goes on to another task while its work waits for a check, and that one stays in its row.
    if (teammate && isActive(task) && !isWorkedOn(teammate.task)) assign(teammate, task, now);
    if (teammate?.task === task && event.files?.length && event.checked === false) teammate.check = "none";
    const headline = taskHeadline(event);
    if (headline) this.#addNews(task.teammate, [span(`${task.number} ${task.title} `), headline], event.reason);
  }

  #addTasks({ tasks }: TeamPreview): void {
    for (const task of tasks.map(boardTask).slice(this.tasks.length)) {
      this.tasks.push(task);
      this.#addNews("lead", [span(`${task.number} ${task.title} `), span("added", "accent")]);
    }
  }

  #check(event: TeamEvent & { kind: "check" }, now: number): void {
    const { command, passed, flaky, output, candidate } = event;
    const tasks = checkedTasks(event).flatMap((index) => this.tasks[index] ?? []);
    const owners = tasks.flatMap((task) => {
      const owner = this.#findTeammate(task.teammate, candidate);
      return owner?.task === task ? owner : [];
    });
    const name = tasks.length === 1 ? tasks[0]?.teammate : undefined;
    this.#addNews(name && agentName(name, candidate), checkHeadline(event, this.#hasLanded), passed ? "" : command);
    // The project's own failure is in no teammate's transcript.
    const shown = tasks.length === 0 && !passed ? excerpt(output, CHECK_OUTPUT_LINES) : [];
    for (const line of shown) this.#addNews("", [span("│ ", "bad"), span(label(line))]);

    for (const owner of owners) {
      owner.check = flaky ? "flaky" : passed ? "passed" : "failed";
      const { transcript } = owner.log;
      const last = transcript.at(transcript.end - 1);
      // Its transcript has the check already, unless the check ran under another task, or where it sends no events.
      if (last?.kind === "call" && last.subject === command && (last.state === "ok") === passed) continue;
      const call = { id: "check", name: "run_command" };
      owner.log.apply({ kind: "tool_started", ...call, input: { command } }, now);
      owner.log.apply({ kind: "tool_finished", ...call, outcome: { id: call.id, output, isError: !passed } }, now);
    }
  }

  #applyTeammateEvent(
    { teammate: name, task: index, candidate, event }: TeamEvent & { kind: "teammate" },
    now: number,
  ): void {
    const task = this.tasks[index];
    const teammate = this.#findTeammate(name, candidate) ?? this.#addCandidate(name, candidate);
    if (!teammate || !task) return;
    // This is the check of an earlier task, which would run into the teammate's present work.
    if (task.status === "checking" && teammate.task !== task) return;
    if (isActive(task)) assign(teammate, task, now);
    teammate.log.apply(event, now);
    if (candidate !== undefined && "snapshot" in event) teammate.hasEnded = event.kind !== "snapshot";
    if (event.kind === "steered") {
      for (const agent of this.teammates.filter((one) => one.name === name))
        agent.steering = agent.steering?.filter((line) => fullText(line) !== event.input);
      teammate.log.addPrompt(event.input);
    }
    if (event.kind !== "tool_finished") return;
    const call = teammate.log.transcript.call(event.id);
    // A note is already listed, through its own event.
    if (call && !(call.name === "team_board" && call.state === "ok")) this.#record({ who: titleOf(teammate), call });
    if (teammate.check && diffsOf(call?.detail).length > 0) teammate.check = "stale";
  }

  /** A candidate's row goes under its teammate's, in order. */
  #addCandidate(name: string, candidate = 0): Teammate | undefined {
    const above = this.teammates.findLastIndex((one) => one.name === name && (one.candidate ?? 0) < candidate);
    if (above === -1) return undefined;
    const added = { name, candidate, log: new AgentLog(TEAMMATE_LIMITS) };
    this.teammates.splice(above + 1, 0, added);
    return added;
  }

  #addNews(who: string | undefined, headline: Row, detail = ""): void {
    this.#record({ who: who ?? "team", news: detail ? [...headline, muted(` · ${label(detail)}`)] : headline });
  }

  #record(item: ActivityItem): void {
    this.activity.push(item);
    if (this.activity.length > MAX_ACTIVITY_ITEMS) this.activity.shift();
  }

  #findTeammate(name: string | undefined, candidate?: number): Teammate | undefined {
    return this.teammates.find((teammate) => teammate.name === name && teammate.candidate === candidate);
  }
}

function isWorkedOn(task: BoardTask | undefined): boolean {
  return task?.status === "planning" || task?.status === "working";
}

function assign(teammate: Teammate, task: BoardTask, now: number): void {
  if (teammate.task === task) return;
  teammate.task = task;
  teammate.check = undefined;
  teammate.steering = [];
  teammate.log.beginWork(now);
  teammate.log.addPrompt(`Task ${task.number}: ${task.title}`);
}
