import { addSpending, NOTHING_SPENT } from "../../domain/conversation/usage.js";
import { taskLines } from "../../domain/task-list/task-list.js";
import { count, formatDuration, formatTokens } from "../../domain/text/amounts.js";
import { head, oneLine } from "../../domain/text/clip.js";
import { describeCall } from "../../domain/tools/describe-call.js";
import type { RunEvent, ToolOutcome } from "../../ports/events.js";
import { describeSpending } from "./describe-spending.js";
import { TeamActivity } from "./team-activity.js";

const PREVIEW_CHARS = 160;
const PREVIEW_LINES = 4;
const STRATEGIES = {
  prune: "dropping old tool output",
  summarise: "summarising",
  truncate: "dropping old steps, as no summary could be made",
};

/** What the user hears of even when activity isn't shown. */
export function noticeOf(event: RunEvent): string | undefined {
  switch (event.kind) {
    case "notice":
      return event.text;
    case "retry":
      return `${event.reason.replace(/\.$/, "")}; attempt ${event.attempt} of ${event.maxAttempts} in ${formatDuration(event.delayMs)}`;
    case "compaction":
      return `Compacted by ${STRATEGIES[event.strategy]}: ${formatTokens(event.tokensBefore)} to ${formatTokens(event.tokensAfter)} tokens.`;
    default:
      return undefined;
  }
}

/** Words one agent's events as plain lines: thinking, calls, results, teams, and each turn's usage. */
export class Activity {
  #thinking = "";
  #turn = { spent: NOTHING_SPENT, priced: true, calls: 0 };
  /** What each running call was shown as, and the call that the last lines were about. */
  readonly #calls = new Map<string, string>();
  #lastCall: string | undefined;
  /** A refusal comes as a notice and again as its call's result, and is printed once. */
  #lastNotice: string | undefined;
  readonly #teams = new TeamActivity((event) => this.#teammateLines(event));

  /** The lines hold outside text, so make them printable. */
  linesFor(event: RunEvent): string[] {
    if (event.kind === "thinking_delta") {
      this.#thinking = head(this.#thinking + event.delta, PREVIEW_CHARS * 2);
      return [];
    }
    return [...this.endThought(), ...this.#describe(event)];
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
    this.#count(event);
    if (event.kind === "notice") this.#lastNotice = event.text;
    switch (event.kind) {
      case "tool_started":
        this.#calls.set(event.id, callText(event));
        this.#lastCall = event.id;
        return [`> ${this.#calls.get(event.id)}`];
      case "tool_finished":
        return this.#finish(event);
      case "tasks":
        return indented(taskLines(event.items).split("\n"));
      case "team":
        return this.#teams.linesFor(event.team, event.event);
      case "settled":
      case "faulted": {
        const { spent, priced, calls } = this.#turn;
        if (spent === NOTHING_SPENT) return [];
        return [`usage: ${describeSpending(spent, priced)}, ${count(calls, "tool call")}`];
      }
      default:
        return [noticeOf(event) ?? []].flat();
    }
  }

  /** Calls run together, so a result that doesn't follow its own call is headed by it. */
  #finish({ id, name, outcome }: Extract<RunEvent, { kind: "tool_finished" }>): string[] {
    const heading = id === this.#lastCall ? [] : [`< ${this.#calls.get(id) ?? name}`];
    this.#calls.delete(id);
    this.#lastCall = id;
    // The task list and a team's report have events of their own.
    const isShown =
      name === "spawn_agent_team" ? outcome.output.startsWith("{") : name === "update_task_list" && !outcome.isError;
    return isShown ? [] : [...heading, ...this.#resultLines(outcome)];
  }

  #resultLines(outcome: ToolOutcome): string[] {
    const isRepeat = outcome.output === this.#lastNotice;
    if (isRepeat) this.#lastNotice = undefined;
    return isRepeat ? indented(["denied"]) : resultLines(outcome);
  }

  #teammateLines(event: RunEvent): string[] {
    if (event.kind !== "snapshot") this.#count(event);
    if (event.kind === "notice") this.#lastNotice = event.text;
    if (event.kind === "tool_started") return [`> ${callText(event)}`];
    if (event.kind === "tool_finished" && event.outcome.isError) return this.#resultLines(event.outcome).slice(-1);
    return [noticeOf(event) ?? []].flat();
  }

  #count(event: RunEvent): void {
    if (event.kind === "snapshot") this.#turn = { spent: NOTHING_SPENT, priced: true, calls: 0 };
    if (event.kind === "tool_started") this.#turn.calls++;
    if (event.kind !== "usage") return;
    this.#turn.spent = addSpending(this.#turn.spent, { usage: event.usage, cost: event.cost ?? 0 });
    this.#turn.priced &&= event.cost !== undefined;
  }
}

function callText({ name, input }: { name: string; input: unknown }): string {
  return `${name} ${oneLine(describeCall(name, input).subject, PREVIEW_CHARS)}`.trimEnd();
}

/** The start of a result, or the end of a command's, where its verdict is. */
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
