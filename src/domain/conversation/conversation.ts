import type { ConversationLog, ConversationRecord, ConversationState } from "../../ports/conversation.js";
import type { Message } from "../../ports/message.js";
import type { Result } from "../../ports/result.js";
import { ok } from "../result.js";
import { SerialQueue } from "../serial-queue.js";
import { applyRecord, type FoldedState } from "./fold.js";
import { NOTHING_SPENT } from "./usage.js";

const UNSTORED: ConversationLog = { append: async () => ok(), close: async () => {} };

/** A conversation's state, kept in step with its log. */
export class Conversation {
  #state: FoldedState;
  #begun: boolean;
  #isAheadOfLog = false;
  readonly #log: ConversationLog;
  readonly #unsaved: ConversationRecord[] = [];
  readonly #writes = new SerialQueue();

  private constructor(state: ConversationState, log: ConversationLog, begun: boolean) {
    this.#state = { ...state, messages: [...state.messages] };
    this.#log = log;
    this.#begun = begun;
  }

  /** Without a log, it lives in memory only. `seed` is what a fork inherits. */
  static fresh(id: string, log = UNSTORED, seed?: ConversationState): Conversation {
    const blank: ConversationState = {
      id,
      folder: "",
      createdAt: 0,
      title: "",
      model: "",
      system: "",
      tools: [],
      briefing: { folder: "", platform: "", date: "", rules: "" },
      messages: [],
      tasks: [],
      spent: NOTHING_SPENT,
    };
    return new Conversation({ ...blank, ...seed, id }, log, false);
  }

  static resumed(state: ConversationState, log: ConversationLog): Conversation {
    return new Conversation(state, log, true);
  }

  /** `messages` grows in place until the history is rebased, so copy it to keep it. */
  get state(): ConversationState {
    return this.#state;
  }

  get begun(): boolean {
    return this.#begun;
  }

  /** Whether the last write failed, so that `state` holds steps that aren't stored. */
  get isAheadOfLog(): boolean {
    return this.#isAheadOfLog;
  }

  get location(): string | undefined {
    return this.#log.location;
  }

  /** Gives a conversation that hasn't begun its earlier messages. They are stored with its first record. */
  seed(messages: readonly Message[]): void {
    if (this.#begun) throw new TypeError(`conversation ${this.#state.id} has a history already; pass none with it`);
    this.#state = { ...this.#state, messages: [...messages] };
  }

  /** A record that can't be stored is kept, and stored ahead of the next one. */
  record(record: ConversationRecord): Promise<Result<void>> {
    this.#state = applyRecord(this.#state, record);
    this.#begun = true;
    this.#unsaved.push(record);
    return this.#writes.run(() => this.#flush());
  }

  close(): Promise<void> {
    return this.#writes.run(async () => {
      await this.#flush();
      await this.#log.close();
    });
  }

  async #flush(): Promise<Result<void>> {
    for (let next = this.#unsaved[0]; next; next = this.#unsaved[0]) {
      const saved = await this.#log.append(next, this.#state);
      this.#isAheadOfLog = !saved.ok;
      if (!saved.ok) return saved;
      this.#unsaved.shift();
    }
    return ok();
  }
}
