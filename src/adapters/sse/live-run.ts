import { setTimeout as sleep } from "node:timers/promises";
import type { AgentApi, RunOutcome } from "../../domain/agent/api.js";
import { note, wholeHistory } from "../../domain/conversation/history.js";
import type { RunEvent } from "../../ports/events.js";
import type { Message } from "../../ports/message.js";
import { type ChatEnd, type Entry, endOf, entriesOf } from "./chat-events.js";
import type { ChatView } from "./chat-stream.js";

/** Each of these follows the storing of a step, so a client is never given an id that a crash could lose. */
const AFTER_STORING = new Set<RunEvent["kind"]>(["snapshot", "usage", "tool_finished", "steered", "settled"]);
/** The pieces of text that come within this time go to a client together. */
const BATCH_MS = 15;
const HEARTBEAT_MS = 5000;
const CARRY_ON =
  "Your reply was cut off by a restart. Go on from exactly where it stopped, without repeating anything.";

/** A run in this process, as its clients see it. */
export class LiveRun implements ChatView {
  entries: readonly Entry[];
  draft = "";
  end: ChatEnd | undefined;
  #isInterrupted = false;
  /** The message that ended the history when the run began. */
  readonly #lastBefore: Message | undefined;
  readonly #waiters = new Set<() => void>();

  constructor(readonly agent: AgentApi) {
    this.#lastBefore = agent.conversation.state.messages.at(-1);
    this.entries = entriesOf(wholeHistory(agent.conversation.state));
  }

  hear(event: RunEvent): void {
    if (event.kind === "text_delta") this.draft += event.delta;
    else if (event.kind === "retry") this.draft = "";
    else if (AFTER_STORING.has(event.kind)) this.#readHistory();
    else return;
    this.#wake();
  }

  /** Stops the run because the server is closing, and not because the user wants that. */
  interrupt(): void {
    this.#isInterrupted = true;
    this.agent.abort();
  }

  /** A stopped run stores the text so far as its answer. After an interruption, a note keeps the turn open. */
  async keepTurnOpen(outcome: RunOutcome | undefined): Promise<void> {
    const { conversation } = this.agent;
    const { messages } = conversation.state;
    const looksAnswered = messages.at(-1) !== this.#lastBefore && endOf(messages).kind === "done";
    if (!this.#wasCutOff(outcome) || !looksAnswered) return;
    await conversation.record({ type: "user", message: { role: "user", blocks: [note(CARRY_ON)] } });
  }

  /** Call it once the conversation is free, so that a client can answer at once. No outcome means a bug. */
  finish(outcome: RunOutcome | undefined): void {
    this.#readHistory();
    this.end = this.#endAfter(outcome);
    this.#wake();
  }

  async changed(): Promise<void> {
    await new Promise<void>((resolve) => {
      const wake = () => {
        clearTimeout(heartbeat);
        this.#waiters.delete(wake);
        resolve();
      };
      const heartbeat = setTimeout(wake, HEARTBEAT_MS);
      this.#waiters.add(wake);
    });
    if (!this.end) await sleep(BATCH_MS);
  }

  #wasCutOff(outcome: RunOutcome | undefined): boolean {
    return this.#isInterrupted && outcome?.error?.kind === "aborted";
  }

  #endAfter(outcome: RunOutcome | undefined): ChatEnd {
    if (!outcome) return { kind: "failed", reason: "internal_error" };
    if (this.#wasCutOff(outcome)) return { kind: "interrupted" };
    const { error, messages, approval } = outcome;
    if (!error) return endOf(messages, approval);
    return { kind: "failed", reason: error.kind, code: error.code, retryable: error.retryable };
  }

  #readHistory(): void {
    const { conversation } = this.agent;
    if (!conversation.isAheadOfLog) this.entries = entriesOf(wholeHistory(conversation.state));
    this.draft = "";
  }

  #wake(): void {
    for (const wake of this.#waiters) wake();
  }
}
