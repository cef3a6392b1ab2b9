import { addSpending, NOTHING_SPENT } from "../../domain/conversation/usage.js";
import { taskLines } from "../../domain/task-list/task-list.js";
import { count, formatDuration } from "../../domain/text/amounts.js";
import { head, oneLine } from "../../domain/text/clip.js";
import { isInterim } from "../../domain/text/result-wording.js";
import type { RunEvent, ToolOutcome } from "../../ports/events.js";
import { describeCall } from "./describe-call.js";
import { describeCompaction } from "./describe-compaction.js";
import { describeSpending } from "./describe-cost.js";
import { describeReport } from "./describe-report.js";
import { describeJobEnd } from "./job-wording.js";
import { TeamActivity } from "./team-activity.js";
import { isReport, isTeamTool, reportIn } from "./team-calls.js";

const PREVIEW_CHARS = 160;
const PREVIEW_LINES = 4;

/** The lines that are printed even when activity isn't shown. */
export function noticeLines(event: RunEvent): string[] {
  switch (event.kind) {
    case "notice":
      return [event.text];
    case "retry": {
      const { reason, attempt, maxAttempts, delayMs } = event;
      return [`${reason.replace(/\.$/, "")}; attempt ${attempt} of ${maxAttempts} in ${formatDuration(delayMs)}`];
    }
    case "compaction":
      return [describeCompaction(event)];
    default:
      return [];
  }
}

/** Formats one agent's events as plain lines: thinking, calls, results, teams, and each turn's usage. */
export class Activity {
  #thinking = "";
  #turn = { spent: NOTHING_SPENT, priced: true, calls: 0 };
  /** What each running call was shown as, and the call that the last lines were about. */
  readonly #calls = new Map<string, string>();
  #lastCall: string | undefined;
  /** The number of each of this turn's subagents, by its call's id. */
  readonly #subagents = new Map<string, number>();
  /** A refusal comes as a notice and again as its call's result, and is printed once. */
  #lastNotice: string | undefined;
  /** Set from a team's end until a call returns its report, which has then been printed already. */
  #teamEnded = false;
  readonly #teams = new TeamActivity((event) => this.#teammateLines(event));

  /** The lines hold untrusted text: escape them before printing. */
  linesFor(event: RunEvent): string[] {
    if (event.kind === "thinking_delta") {
      this.#thinking = head(this.#thinking + event.delta, PREVIEW_CHARS * 2);
      return [];
    }
    // A team goes on while its lead thinks.
    return [...(event.kind === "team" ? [] : this.endThought()), ...this.#describe(event)];
  }

  get isThinking(): boolean {
    return this.#thinking !== "";
  }

  endThought(): string[] {
    const thought = oneLine(this.#thinking, PREVIEW_CHARS);
    this.#thinking = "";
    return thought ? [`thinking: ${thought}`] : [];
  }

  #describe(event: RunEvent): string[] {
    this.#track(event);
    switch (event.kind) {
      case "tool_started":
        this.#calls.set(event.id, callText(event));
        this.#lastCall = event.id;
        return [`> ${this.#calls.get(event.id)}`];
      case "tool_finished":
        return this.#finish(event);
      case "subagent":
        return this.#subagentLines(event);
      case "job": {
        // While its call is open, the call's result says how it ended.
        const isNews = event.job.state === "ended" && !this.#calls.has(event.job.call ?? "");
        return isNews ? [describeJobEnd(event.job)] : [];
      }
      case "tasks":
        return indented(taskLines(event.items).split("\n"));
      case "team":
        this.#teamEnded ||= event.event.kind === "ended";
        return this.#teams.linesFor(event.team, event.event);
      case "settled":
      case "faulted": {
        const { spent, priced, calls } = this.#turn;
        if (spent === NOTHING_SPENT) return [];
        return [`usage: ${describeSpending(spent, priced)}, ${count(calls, "tool call")}`];
      }
      default:
        return noticeLines(event);
    }
  }

  /** Calls run concurrently, so a result that doesn't directly follow its call repeats the call's line. */
  #finish({ id, name, outcome }: Extract<RunEvent, { kind: "tool_finished" }>): string[] {
    const heading = id === this.#lastCall ? [] : [`< ${this.#calls.get(id) ?? name}`];
    this.#calls.delete(id);
    this.#lastCall = id;
    if (isTeamTool(name) && isInterim(outcome.output)) return ["[lead] takes a step, while the team goes on"];
    if (isTeamTool(name) && isReport(outcome.output)) return this.#reportLines(outcome.output);
    // The task list has an event of its own.
    return name === "update_task_list" && !outcome.isError ? [] : [...heading, ...this.#resultLines(outcome)];
  }

  #reportLines(output: string): string[] {
    const report = this.#teamEnded ? undefined : reportIn(output);
    this.#teamEnded = false;
    return report ? describeReport(report) : [];
  }

  #resultLines(outcome: ToolOutcome): string[] {
    const isRepeat = outcome.output === this.#lastNotice;
    if (isRepeat) this.#lastNotice = undefined;
    return isRepeat ? indented(["denied"]) : resultLines(outcome);
  }

  /** Subagents are numbered in the order that they start, since several of one name may work at once. */
  #subagentLines({ call, name, event }: RunEvent & { kind: "subagent" }): string[] {
    const number = this.#subagents.get(call) ?? this.#subagents.size + 1;
    this.#subagents.set(call, number);
    const task = this.#calls.get(call)?.replace(/^delegate /, "");
    const lines = event.kind === "snapshot" ? [`starts: ${task}`] : this.#teammateLines(event);
    if (lines.length > 0) this.#lastCall = undefined;
    return lines.map((line) => `[${name} ${number}] ${line}`);
  }

  #teammateLines(event: RunEvent): string[] {
    if (event.kind !== "snapshot") this.#track(event);
    if (event.kind === "tool_started") return [`> ${callText(event)}`];
    if (event.kind === "tool_finished" && event.outcome.isError) return this.#resultLines(event.outcome).slice(-1);
    return noticeLines(event);
  }

  #track(event: RunEvent): void {
    if (event.kind === "notice") this.#lastNotice = event.text;
    if (event.kind === "snapshot") this.#turn = { spent: NOTHING_SPENT, priced: true, calls: 0 };
    if (event.kind === "snapshot") this.#subagents.clear();
    if (event.kind === "tool_started") this.#turn.calls++;
    if (event.kind !== "usage") return;
    this.#turn.spent = addSpending(this.#turn.spent, { usage: event.usage, cost: event.cost ?? 0 });
    this.#turn.priced &&= event.cost !== undefined;
  }
}

function callText({ name, input }: { name: string; input: unknown }): string {
  return `${name} ${oneLine(describeCall(name, input).subject, PREVIEW_CHARS)}`.trimEnd();
}

/** The first lines of a result, or the last lines of a command's, which say whether it passed. */
function resultLines({ output, isError, detail }: ToolOutcome): string[] {
  const lines = output.split("\n").filter((line) => line.trim() !== "");
  const surplus = lines.length > PREVIEW_LINES ? [`(${count(lines.length - PREVIEW_LINES, "more line")})`] : [];
  const shown =
    detail?.kind === "command"
      ? [...surplus, ...lines.slice(-PREVIEW_LINES)]
      : [...lines.slice(0, PREVIEW_LINES), ...surplus];
  const label = detail?.kind === "denied" || detail?.kind === "stopped" ? `${detail.kind}: ` : "";
  const width = isError ? PREVIEW_CHARS * 3 : PREVIEW_CHARS;
  return indented(shown.map((line, index) => (index === 0 ? label : "") + oneLine(line, width)));
}

function indented(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}
