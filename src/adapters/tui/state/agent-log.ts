import { formatBytes, formatDuration, formatTokens } from "../../../domain/text/amounts.js";
import { clipMiddle, tail } from "../../../domain/text/clip.js";
import { printable } from "../../../domain/text/printable.js";
import { describeCall, diffsOf } from "../../../domain/tools/describe-call.js";
import type { RunEvent, ToolOutcome } from "../../../ports/events.js";
import type { Message, TaskItem, ToolResultBlock } from "../../../ports/message.js";
import { label } from "../text/untrusted-text.js";
import { Changes } from "./changes.js";
import type { CallEntry } from "./entry.js";
import { reportIn, wordsOf } from "./stored-messages.js";
import { Transcript, type TranscriptLimits } from "./transcript.js";
import { Viewport } from "./viewport.js";

const MOST_OUTPUT = 64_000;
const MOST_LIVE_OUTPUT = 4000;
const MOST_NOTICE = 400_000;
const MOST_REPLAYED_MESSAGES = 4000;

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
  changes = new Changes();
  tasks: readonly TaskItem[] = [];
  /** Undefined until a request has a price. */
  cost: number | undefined;
  contextShare = 0;
  /** When its last event came. */
  heardAt = 0;
  /** Set while the user's own `!` command is being run. */
  runsForUser = false;
  #phase = "working";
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

  apply(event: RunEvent, now: number): void {
    const { transcript } = this;
    this.heardAt = now;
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
        transcript.changeCall(event.id, (call) => ({
          ...call,
          text: tail(call.text + event.delta, MOST_LIVE_OUTPUT),
        }));
        break;
      case "tool_finished":
        this.#finishCall(event.outcome);
        break;
      case "retry": {
        const when = `Attempt ${event.attempt} of ${event.maxAttempts} in ${formatDuration(event.delayMs)}`;
        transcript.withdraw();
        transcript.add({ kind: "warning", text: `${when}: ${event.reason}` });
        break;
      }
      case "usage":
        if (event.cost !== undefined) this.cost = (this.cost ?? 0) + event.cost;
        this.contextShare = event.contextTokens / (event.contextWindow || 1);
        transcript.seal();
        break;
      case "tasks":
        this.tasks = event.items;
        break;
      case "compaction": {
        const [before, after] = [event.tokensBefore, event.tokensAfter].map(formatTokens);
        transcript.add({ kind: "info", text: `Compacted the context from ${before} to ${after} tokens.` });
        break;
      }
      case "notice":
        transcript.add({ kind: event.level, text: clipMiddle(event.text, MOST_NOTICE) });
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

  /** A new turn or task counts its changes from nothing. */
  beginWork(now: number): void {
    this.changes = new Changes();
    this.heardAt = now;
  }

  /** Its unfinished calls are held for approval, or go on. */
  setWaiting(waiting: boolean, now: number): void {
    const [from, state] = waiting ? (["running", "waiting"] as const) : (["waiting", "running"] as const);
    for (const id of this.#running.keys()) {
      this.transcript.changeCall(id, (call) => (call.state === from ? { ...call, state, startedAt: now } : call));
    }
  }

  addPrompt(text: string): void {
    if (text.trim()) this.transcript.add({ kind: "user", text: clipMiddle(text, MOST_OUTPUT) });
  }

  /** Shows a stored history as if it had just happened. */
  replay(messages: readonly Message[]): void {
    for (const message of messages.slice(-MOST_REPLAYED_MESSAGES)) {
      if (message.role === "user") this.addPrompt(wordsOf(message));
      for (const block of message.role === "user" ? [] : message.blocks) {
        if (block.kind === "text") this.transcript.addAnswer(block.text);
        else if (block.kind === "thinking") this.transcript.addThinking(block.text);
        else if (block.kind === "tool_call") this.#startCall(block.id, block.name, block.input, 0);
        else this.#replayResult(block);
      }
      this.transcript.seal();
    }
    this.#endStep();
  }

  #replayResult(result: ToolResultBlock): void {
    this.#finishCall({ ...result, id: result.callId });
    const report = this.transcript.call(result.callId)?.name === "spawn_agent_team" && reportIn(result.output);
    if (report) this.transcript.add({ kind: "team-result", report, hasBoard: false });
  }

  #startCall(id: string, name: string, input: unknown, startedAt: number): void {
    const described = describeCall(name, input);
    const verb = label(described.verb);
    const subject = clipMiddle(described.subject, MOST_LIVE_OUTPUT);
    const byUser = this.runsForUser;
    this.#running.set(id, `${verb} ${label(subject)}`);
    this.transcript.add({ kind: "call", id, name, verb, subject, state: "running", text: "", startedAt, byUser });
  }

  #finishCall({ id, output, isError, detail }: ToolOutcome): void {
    const ended: CallEntry["state"] = isError || (detail?.kind === "command" && detail.exitCode) ? "failed" : "ok";
    const state = detail?.kind === "denied" || detail?.kind === "stopped" ? detail.kind : ended;
    const text = printable(clipMiddle(output, MOST_OUTPUT));
    this.#running.delete(id);
    this.transcript.changeCall(id, (call) => ({ ...call, state, text, detail }));
    for (const { path, hunks } of diffsOf(detail)) this.changes.record(path, hunks);
    if (detail?.kind === "command") this.changes.lastCommand = state === "ok" ? "passed" : "failed";
  }

  #endStep(): void {
    for (const id of this.#running.keys()) this.transcript.changeCall(id, (call) => ({ ...call, state: "stopped" }));
    this.#running.clear();
    this.transcript.seal();
  }
}

function phaseAfter(event: RunEvent): string | undefined {
  if (event.kind === "retry") return `retrying: attempt ${event.attempt} of ${event.maxAttempts}`;
  if (event.kind === "tool_drafting") return `preparing ${label(event.name)}, ${formatBytes(event.chars)}`;
  return PHASES[event.kind];
}
