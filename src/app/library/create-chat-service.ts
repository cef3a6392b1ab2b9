import { type ChatService, StoredChats } from "../../adapters/sse/chat-service.js";
import { CostCap } from "../../domain/model-call/budget.js";
import { ok } from "../../domain/result.js";
import type { ConversationStore } from "../../ports/conversation.js";
import type { RunEvent } from "../../ports/events.js";
import { TOKENS as T } from "../container/tokens.js";
import { defined } from "./check-options.js";
import { buildAgent, type CreateAgentOptions, createAgent } from "./create-agent.js";
import { closeContainer, createEmbeddedContainer } from "./embedded-container.js";
import { tryOpenConversation } from "./open-conversation.js";

/** The service makes these itself. */
const NOT_FOR_A_SERVICE = ["conversation", "history", "container"] as const;

/** The agents' options. `maxCost` covers all of the service's conversations. */
export interface ChatServiceOptions extends Omit<CreateAgentOptions, (typeof NOT_FOR_A_SERVICE)[number]> {
  readonly store: ConversationStore;
  /** Hears every run's events in full, with the conversation's id. */
  onEvent?(event: RunEvent, id: string): unknown;
  /** Hears why a run or a request failed, which its client isn't told. By default that goes to `console.error`. */
  onError?(error: unknown, id: string): void;
}

/** Serves one tenant's conversations as server-sent events. Throws if the options are wrong. */
export function createChatService(options: ChatServiceOptions): ChatService {
  const { store, onEvent, onError = (error, id) => console.error(`conversation ${id}:`, error), ...rest } = options;
  const { folder, env, isolated, settings, ports, queue, onNotice, maxCost, budget, ...own } = rest;
  if (typeof store?.open !== "function") throw new TypeError("`store` must be a ConversationStore");
  const misplaced = NOT_FOR_A_SERVICE.find((name) => name in defined(rest));
  if (misplaced) throw new TypeError(`\`${misplaced}\` is not an option of a chat service; leave it out`);
  // Wrong options should fail now, and not at the first request.
  void createAgent(rest).close();

  const container = createEmbeddedContainer({ folder, env, isolated, settings, ports, queue, onNotice });
  const shared = { ...own, container, budget: budget ?? new CostCap(maxCost ?? container.get(T.Settings).maxCost) };
  return new StoredChats({
    store,
    async openAgent(id) {
      const opened = await tryOpenConversation(store, id, onNotice);
      return opened.ok ? ok(buildAgent({ ...shared, conversation: opened.value })) : opened;
    },
    onEvent(event, id) {
      if (event.kind === "faulted" && event.error.kind !== "aborted") onError(event.error, id);
      return onEvent?.(event, id);
    },
    onError,
    onClose: () => closeContainer(container),
  });
}
