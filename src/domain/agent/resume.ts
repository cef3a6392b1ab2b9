import type { ConversationState } from "../../ports/conversation.js";
import type { ModelDirectory } from "../../ports/model.js";
import type { Result } from "../../ports/result.js";
import type { Conversation } from "../conversation/conversation.js";
import { modelName } from "../conversation/usage.js";
import { narrower } from "../permissions/policy.js";
import { fail, ok } from "../result.js";
import type { Agent } from "./agent.js";

/** What the user chose for this sitting, which outranks what a conversation was left with. */
export interface Overrides {
  readonly model?: boolean;
  readonly mode?: boolean;
  readonly tools?: boolean;
}

/**
 * Gives an agent a conversation. A stored one is taken up as it was left, so that resuming never sends it to another
 * vendor or widens its rights unasked. Returns what the user should be told.
 */
export async function resumeConversation(
  agent: Agent,
  conversation: Conversation,
  models: ModelDirectory,
  pinned: Overrides = {},
): Promise<Result<string[]>> {
  const adopted = conversation.begun ? adoptStance(agent, conversation.state, models, pinned) : ok([]);
  await (adopted.ok ? agent.switchTo(conversation) : conversation.close());
  return adopted;
}

function adoptStance(
  agent: Agent,
  state: ConversationState,
  models: ModelDirectory,
  pinned: Overrides,
): Result<string[]> {
  const { gate, builtins } = agent;
  const { model = state.model, mode = gate.mode, planning = false, teams = false } = state.stance ?? {};
  const news: string[] = [];
  if (!pinned.model && model !== modelName(agent.model.card)) {
    const card = models.find(model);
    if (!card.ok)
      return fail(`this conversation used ${model}, which can't be found: ${card.error}. Choose one with --model.`);
    agent.model = models.open(card.value);
    news.push(`It stays on ${model}.`);
  }
  if (!pinned.mode && narrower(mode, gate.mode) !== gate.mode) {
    gate.mode = mode;
    news.push(`Its mode stays ${mode}; --permissions changes that.`);
  }
  gate.planning = planning && !pinned.mode;
  if (gate.planning)
    news.push("It is read-only until its plan is approved: /plan approve, /plan off or --permissions.");
  if (teams && !pinned.tools && builtins.collection === "coding") builtins.collection = "all";
  return ok(news);
}
