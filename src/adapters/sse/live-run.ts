import { setTimeout as sleep } from "node:timers/promises";
import type { AgentApi, RunOutcome } from "../../domain/agent/api.js";
import type { RunEvent } from "../../ports/events.js";
import { type ChatEnd, type Entry, endOf, entriesOf } from "./chat-events.js";
import type { ChatView } from "./chat-stream.js";

/** Each of these follows the storing of a step, so a client is never given an id that a crash could lose. */
const AFTER_STORING = new Set<RunEvent["kind"]>(["snapshot", "usage", "tool_finished", "steered", "settled"]);
/** The pieces of text that come within this time go to a client together. */
const BATCH_MS = 15;
const HEARTBEAT_MS = 5000;

/** A run in this process, as its clients see it. */
export class LiveRun implements ChatView {
  entries: readonly Entry[];
  draft = "";
  end: ChatEnd | undefined;
  readonly #waiters = new Set<() => void>();

  constructor(readonly agent: AgentApi) {
    this.entries = entriesOf(agent.conversation.state.messages);
  }

  hear(event: RunEvent): void {
    if (event.kind === "text_delta") this.draft += event.delta;
    else if (event.kind === "retry") this.draft = "";
    else if (AFTER_STORING.has(event.kind)) this.#readHistory();
    else return;
    this.#wake();
  }

  /** Call it once the conversation is free, so that a client can answer at once. No outcome means a bug. */
  finish(outcome: RunOutcome | undefined): void {
    const {
      messages = [],
      approval,
      error = outcome ? undefined : ({ kind: "internal_error" } as const),
    } = outcome ?? {};
    // After a failure of the store, the history in memory is ahead of the stored one.
    if (error?.kind === "invalid_state") this.draft = "";
    else this.#readHistory();
    const { code, retryable } = outcome?.error ?? {};
    this.end = error ? { kind: "failed", reason: error.kind, code, retryable } : endOf(messages, approval);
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

  #readHistory(): void {
    this.entries = entriesOf(this.agent.conversation.state.messages);
    this.draft = "";
  }

  #wake(): void {
    for (const wake of this.#waiters) wake();
  }
}
