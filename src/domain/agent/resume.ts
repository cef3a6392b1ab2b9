import type { ModelDirectory } from "../../ports/model.js";
import type { PermissionMode } from "../../ports/permission.js";
import type { Result } from "../../ports/result.js";
import type { Conversation } from "../conversation/conversation.js";
import { modelName } from "../conversation/usage.js";
import { narrower } from "../permissions/policy.js";
import { fail, ok } from "../result.js";
import type { Agent } from "./agent.js";

/** What the user chose at this start. It takes precedence over a conversation's stored settings. */
export interface Overrides {
  readonly model?: boolean;
  readonly mode?: boolean;
  readonly tools?: boolean;
}

/** The stored settings that took the place of the agent's own. */
export interface Restored {
  readonly model?: string;
  readonly mode?: PermissionMode;
  readonly planning?: boolean;
}

/**
 * Gives an agent a conversation. A stored one keeps its settings, so that resuming never sends it to another vendor or
 * widens its permissions unasked. If its model can't be found, the conversation is closed, and this fails.
 */
export async function resumeConversation(
  agent: Agent,
  conversation: Conversation,
  models: ModelDirectory,
  overrides: Overrides = {},
): Promise<Result<Restored, { readonly model: string; readonly cause: string }>> {
  const { gate, builtins } = agent;
  const { state, begun } = conversation;
  if (!begun) return agent.switchTo(conversation).then(() => ok({}));

  const { model = state.model, mode = gate.mode, planning = false, teams = false } = state.stance ?? {};
  const card = overrides.model || model === modelName(agent.model.card) ? undefined : models.find(model);
  if (card && !card.ok) return conversation.close().then(() => fail({ model, cause: card.error }));
  if (card) agent.model = models.open(card.value);
  const isNarrower = !overrides.mode && narrower(mode, gate.mode) !== gate.mode;
  const permissions = { mode: isNarrower ? mode : undefined, planning: planning && !overrides.mode };
  gate.update(permissions);
  if (teams && !overrides.tools && builtins.collection === "coding") builtins.collection = "all";
  await agent.switchTo(conversation);
  return ok({ model: card && model, ...permissions });
}
