import { ConversationOpener, resumeWithNotices } from "../../adapters/repl/conversation-opener.js";
import { journalStore } from "../../adapters/stores/conversations/journal-store.js";
import type { Agent } from "../../domain/agent/agent.js";
import type { Conversation } from "../../domain/conversation/conversation.js";
import { modelName } from "../../domain/conversation/usage.js";
import { userSystemText } from "../../domain/prompt/system-prompt.js";
import { fail, ok } from "../../domain/result.js";
import type { Result } from "../../ports/result.js";
import { type AgentDeps, type BootContext, fault, type Stop } from "../boot/context.js";
import { TOKENS } from "../container/tokens.js";
import { textFlag } from "../invocation/parse.js";

export interface OpenedAgent {
  readonly agent: Agent;
  readonly opener: ConversationOpener;
  /** No model was chosen, and none can be used. */
  readonly keyless: boolean;
}

/** The command's agent, on the conversation that the flags ask for. */
export async function openAgent(context: BootContext, deps: AgentDeps = {}): Promise<Result<OpenedAgent, Stop>> {
  const { container, locator, cwd, notices, modelChoice } = context;
  const opener = new ConversationOpener({
    store: container.get(TOKENS.Conversations),
    spare: journalStore(locator.sessionsDir()),
    folder: cwd,
    clock: container.get(TOKENS.Clock),
    random: container.get(TOKENS.Randomness),
    notify: notices.post,
  });
  const conversation = await openConversation(context, opener);
  if (!conversation.ok) return fail(fault(conversation.error));
  await maskStoredSecrets(context);

  const agent = context.makeAgent(deps);
  const { flags } = context.invocation;
  const pinned = {
    model: modelChoice === "named",
    mode: "permissions" in flags || "allow-all-commands" in flags,
    tools: "tools" in flags,
  };
  const taken =
    conversation.value && (await resumeWithNotices(agent, conversation.value, container.get(TOKENS.Models), pinned));
  if (taken && !taken.ok) return fail(fault(taken.error));
  for (const news of taken?.value ?? []) notices.post(news, "info");
  return ok({ agent, opener, keyless: modelChoice === "keyless" && modelName(agent.model.card) === context.modelId });
}

/** Stored credentials are hidden from results even when no request has used them. */
export async function maskStoredSecrets({ container, notices }: BootContext): Promise<void> {
  const stored = await container.get(TOKENS.Credentials).readAll();
  if (!stored.ok) return notices.post(stored.error);
  const mask = container.get(TOKENS.Mask);
  for (const { accessToken, refreshToken } of Object.values(stored.value)) {
    mask.add(accessToken);
    mask.add(refreshToken);
  }
}

async function openConversation(
  context: BootContext,
  opener: ConversationOpener,
): Promise<Result<Conversation | undefined>> {
  const { invocation, notices, container } = context;
  const hasFile = textFlag(invocation, "session") !== undefined;
  if (invocation.command === "agent" && invocation.mode === "print") {
    if (hasFile) notices.post("--session is for the REPL: a one-shot run keeps its conversation in memory.");
    return ok(undefined);
  }
  const id = textFlag(invocation, "resume");
  if (id !== undefined || invocation.flags.continue) return opener.resume(id);
  if (invocation.command === "indusagi" && !hasFile) return opener.start();

  return opener.resumeUnder(userSystemText(container.get(TOKENS.WorkspaceConfig).system ?? {}));
}
