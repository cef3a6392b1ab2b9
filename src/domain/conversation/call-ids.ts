import type { ConversationState } from "../../ports/conversation.js";
import type { Message } from "../../ports/message.js";
import { callsOf } from "./history.js";

/** The ids of one conversation's calls. A history only grows until it is replaced, so only what is new is read. */
export class CallIds {
  #history: readonly Message[] | undefined;
  #ids = new Set<string>();
  #covered = 0;

  /** What a summary has replaced is recalled by id, so its ids count too. */
  in({ messages: history, summarised = [] }: ConversationState): ReadonlySet<string> {
    if (history !== this.#history) {
      this.#history = history;
      this.#ids = new Set(summarised.flatMap(callsOf).map(({ id }) => id));
      this.#covered = 0;
    }
    for (const { id } of history.slice(this.#covered).flatMap(callsOf)) this.#ids.add(id);
    this.#covered = history.length;
    return this.#ids;
  }
}
