import { formatBytes, formatDuration } from "../../../domain/text/amounts.js";
import { clipMiddle, tail } from "../../../domain/text/clip.js";
import { printable } from "../../../domain/text/printable.js";
import { diffsOf } from "../../../domain/tools/results.js";
import type { RunEvent, ToolOutcome } from "../../../ports/events.js";
import type { JobSummary } from "../../../ports/jobs.js";
import type { Message, TaskItem } from "../../../ports/message.js";
import type { TeamReport } from "../../../ports/team.js";
import { describeCall } from "../../repl/describe-call.js";
import { describeCompaction } from "../../repl/describe-compaction.js";
import { describeJobEnd } from "../../repl/job-wording.js";
import { isReport, isTeamTool, reportIn, reportsNotedIn } from "../../repl/team-calls.js";
import { label } from "../text/untrusted-text.js";
import { NO_CHANGES, type Verdict, withEdit } from "./changes.js";
import { mayHideFailure } from "./exit-code.js";
import { statusLineOf, userText } from "./stored-messages.js";
import { type CallEntry, Transcript, type TranscriptLimits } from "./transcript.js";
import { Viewport } from "./viewport.js";

const MAX_OUTPUT = 64_000;
const MAX_LIVE_OUTPUT = 4000;
const MAX_ACTIONS = 100;
const MAX_NOTICE = 400_000;
const MAX_REPLAYED_MESSAGES = 4000;

const PHASES: Partial<Record<RunEvent["kind"], string>> = {
  thinking_delta: "thinking",
  text_delta: "writing",
  snapshot: "working",
  usage: "working",
  settled: "working",
  faulted: "working",
};

/** What one agent has done and is doing, folded from its events. */
export class AgentLog {
  readonly transcript: Transcript;
  readonly viewport = new Viewport();
  changes = NO_CHANGES;
  /** Undefined unless a command ran after the last edit. */
  lastCommand: Verdict | undefined;
  tasks: readonly TaskItem[] = [];
  /** The task list stays in view until the next turn. It comes back if the model updates it. */
  pinsTasks = true;
  /** Undefined until a request has a price. */
  cost: number | undefined;
  contextShare = 0;
  lastEventAt = 0;
  /** Set while the user's own `!` command is being run. */
  runsForUser = false;
  #phase = "working";
  /** Set from a team's end until a call returns its report. */
  #hasShownReport = false;
  /** What each unfinished call is doing, by its id. */
  readonly #running = new Map<string, string>();

  constructor(limits: TranscriptLimits) {
    this.transcript = new Transcript(limits);
  }

  get phase(): string {
    return this.#phase;
  }

  get activity(): string {
    return [...this.#running.values()].at(-1) ?? this.#phase;
  }

  /** The command that the agent is waiting for. */
  get runningCommand(): CallEntry | undefined {
    const calls = Array.from(this.#running.keys(), (id) => this.transcript.call(id));
    return calls.find((call) => call?.name === "run_command" && call.state === "running" && !call.job);
  }

  apply(event: RunEvent, now: number): void {
    const { transcript } = this;
    this.lastEventAt = now;
    this.#phase = phaseAfter(event) ?? this.#phase;
    switch (event.kind) {
      case "text_delta":
        transcript.addAnswer(event.delta);
        break;
      case "thinking_delta":
        transcript.addThinking(event.delta);
        break;
      case "tool_started":
        this.#startCall(event.id, event.name, event.input, now);
        break;
      case "tool_output":
        transcript.changeCall(event.id, ({ text }) => ({ text: tail(text + event.delta, MAX_LIVE_OUTPUT) }));
        break;
      case "tool_finished":
        this.#finishCall(event.outcome);
        break;
      case "job":
        this.#followJob(event.job);
        break;
      case "subagent":
        this.#followSubagent(event);
        break;
      case "retry": {
        const when = `Attempt ${event.attempt} of ${event.maxAttempts} in ${formatDuration(event.delayMs)}`;
        transcript.discardUncommitted();
        transcript.add({ kind: "warning", text: `${when}: ${event.reason}` });
        break;
      }
      case "usage":
        if (event.cost !== undefined) this.cost = (this.cost ?? 0) + event.cost;
        this.contextShare = event.contextTokens / (event.contextWindow || 1);
        transcript.commit();
        break;
      case "tasks":
        this.tasks = event.items;
        this.pinsTasks = true;
        break;
      case "compaction":
        transcript.add({ kind: "info", text: describeCompaction(event) });
        break;
      case "notice":
        transcript.add({ kind: event.level, text: clipMiddle(event.text, MAX_NOTICE) });
        break;
      case "snapshot":
      case "settled":
        this.#endStep();
        break;
      case "faulted": {
        const { kind, message } = event.error;
        this.#endStep();
        transcript.add(kind === "aborted" ? { kind: "warning", text: "Stopped." } : { kind: "error", text: message });
        break;
      }
    }
  }

  /** Resets the count of changes, for a new turn or task. */
  beginWork(now: number): void {
    this.changes = NO_CHANGES;
    this.lastCommand = undefined;
    this.pinsTasks = false;
    this.lastEventAt = now;
  }

  /** Marks the unfinished calls as waiting for the user, or as running again. */
  setWaiting(waiting: boolean, now: number): void {
    const [from, state] = waiting ? (["running", "waiting"] as const) : (["waiting", "running"] as const);
    for (const id of this.#running.keys()) {
      this.transcript.changeCall(id, (call) => (call.state === from ? { state, startedAt: now } : {}));
    }
  }

  addPrompt(text: string): void {
    if (text.trim()) this.transcript.add({ kind: "user", text: clipMiddle(text, MAX_OUTPUT) });
  }

  addTeamResult(report: TeamReport): void {
    this.#hasShownReport = true;
    this.transcript.add({ kind: "team-result", report, hasBoard: true });
  }

  /** Shows a stored history as if it had just happened. */
  replay(messages: readonly Message[]): void {
    for (const message of messages.slice(-MAX_REPLAYED_MESSAGES)) {
      if (message.role === "user") this.addPrompt(userText(message));
      for (const report of reportsNotedIn(message))
        this.transcript.add({ kind: "team-result", report, hasBoard: false });
      for (const block of message.role === "user" ? [] : message.blocks) {
        if (block.kind === "text") this.transcript.addAnswer(block.text);
        else if (block.kind === "thinking") this.transcript.addThinking(block.text);
        else if (block.kind === "tool_call") this.#startCall(block.id, block.name, block.input, 0);
        else this.#finishCall({ ...block, id: block.callId });
      }
      this.transcript.commit();
    }
    this.#endStep();
  }

  /** A report that no event has brought, as in a stored history, gets its entry now. */
  #showReport(output: string): void {
    const report = this.#hasShownReport ? undefined : reportIn(output);
    this.#hasShownReport = false;
    if (report) this.transcript.add({ kind: "team-result", report, hasBoard: false });
  }

  #startCall(id: string, name: string, input: unknown, startedAt: number): void {
    const described = describeCall(name, input);
    const verb = label(described.verb);
    const subject = clipMiddle(described.subject, MAX_LIVE_OUTPUT);
    const byUser = this.runsForUser;
    this.#running.set(id, `${verb} ${label(subject)}`);
    this.transcript.add({ kind: "call", id, name, verb, subject, state: "running", text: "", startedAt, byUser });
  }

  #finishCall({ id, output, isError, detail }: ToolOutcome): void {
    const call = this.transcript.call(id);
    const isUnproven = call?.name === "run_command" && mayHideFailure(call.subject);
    const hasFailed = isError || (detail?.kind === "command" && Boolean(detail.exitCode));
    const ended: CallEntry["state"] = hasFailed ? "failed" : isUnproven ? "ended" : "ok";
    const state = detail?.kind === "denied" || detail?.kind === "stopped" ? detail.kind : ended;
    const text = printable(clipMiddle(output, MAX_OUTPUT));
    const status = statusLineOf(text);
    const exitCode = detail?.kind === "command" ? detail.exitCode : status?.exitCode;
    this.#running.delete(id);
    this.transcript.changeCall(id, () => ({ state, text, detail, exitCode, statusAt: status?.at }));
    if (isTeamTool(call?.name ?? "") && isReport(output)) this.#showReport(output);
    this.changes = diffsOf(detail).reduce(withEdit, this.changes);
    if (diffsOf(detail).length > 0) this.lastCommand = undefined;
    if (call?.job) this.lastCommand = "unknown";
    else if (detail?.kind === "command") this.lastCommand = isUnproven ? "unknown" : hasFailed ? "failed" : "passed";
  }

  #followJob(job: JobSummary): void {
    const { call = "", state, exitCode } = job;
    this.transcript.changeCall(call, () => ({ job }));
    if (state === "running" || this.#running.has(call)) return;
    // Its row may have scrolled out of sight long ago.
    this.transcript.addAside({ kind: exitCode ? "warning" : "info", text: describeJobEnd(job) });
  }

  #followSubagent({ call, name, event }: RunEvent & { kind: "subagent" }): void {
    if (event.kind === "tool_finished" && diffsOf(event.outcome.detail).length > 0) this.lastCommand = undefined;
    if (event.kind === "notice" && event.level !== "info") this.transcript.add({ kind: event.level, text: event.text });
    if (event.kind !== "snapshot" && event.kind !== "tool_started") return;
    const described = event.kind === "tool_started" ? [describeCall(event.name, event.input)] : [];
    const added = described.map(({ verb, subject }) => label(`${verb} ${subject}`));
    this.transcript.changeCall(call, ({ subagent }) => {
      const { calls = 0, actions = [] } = subagent ?? {};
      return { subagent: { name, calls: calls + added.length, actions: [...actions, ...added].slice(-MAX_ACTIONS) } };
    });
  }

  #endStep(): void {
    for (const id of this.#running.keys()) this.transcript.changeCall(id, () => ({ state: "stopped" }));
    this.#running.clear();
    this.transcript.commit();
  }
}

function phaseAfter(event: RunEvent): string | undefined {
  if (event.kind === "retry") return `retrying: attempt ${event.attempt} of ${event.maxAttempts}`;
  if (event.kind === "tool_drafting") return `preparing ${label(event.name)}, ${formatBytes(event.chars)}`;
  return PHASES[event.kind];
}
