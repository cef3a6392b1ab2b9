import type { Conversation } from "../../domain/conversation/conversation.js";
import { promptsOf } from "../../domain/conversation/history.js";
import type { EnvironmentContext } from "../../ports/conversation.js";

/** Where a conversation stood before a prompt. */
export class TurnStart {
  readonly #earlierRuns: ReadonlySet<string>;
  readonly #briefing: EnvironmentContext | undefined;

  constructor(private readonly conversation: Conversation) {
    const { begun, state } = conversation;
    this.#earlierRuns = new Set(promptsOf(state.messages).map(({ runId }) => runId));
    this.#briefing = begun ? state.briefing : undefined;
  }

  /** Takes the prompt and all that followed it out of the history. Call it while no run is active. */
  async dropTurn(): Promise<void> {
    const { state } = this.conversation;
    const prompt = promptsOf(state.messages).find(({ runId }) => !this.#earlierRuns.has(runId));
    if (!prompt) return;
    const messages = state.messages.slice(0, state.messages.indexOf(prompt));
    // The prompt may have told the model of new rules, which the next one must then repeat.
    const briefing = this.#briefing ?? state.briefing;
    await this.conversation.record({ type: "rebased", reason: "refusal", changes: { messages, briefing } });
  }
}
