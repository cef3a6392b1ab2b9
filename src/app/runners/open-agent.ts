import { journalStore } from "../../adapters/conversations/journal-store.js";
import type { Agent } from "../../domain/agent/agent.js";
import type { Conversation } from "../../domain/agent/conversation.js";
import { userSystemText } from "../../domain/agent/system-prompt.js";
import { fail, ok } from "../../domain/result.js";
import { ConversationDesk } from "../../domain/session/desk.js";
import type { Result } from "../../ports/result.js";
import { type AgentDeps, type BootContext, fault, type Stop } from "../boot/context.js";
import { TOKENS } from "../container/tokens.js";
import { textFlag } from "../invocation/parse.js";

export interface OpenedAgent {
  readonly agent: Agent;
  readonly desk: ConversationDesk;
  /** No model was chosen, and none can be used. */
  readonly keyless: boolean;
}

/** The command's agent, on the conversation that the flags ask for. */
export async function openAgent(context: BootContext, deps: AgentDeps = {}): Promise<Result<OpenedAgent, Stop>> {
  const { container, locator, cwd, notices, modelChoice } = context;
  const desk = new ConversationDesk({
    store: container.get(TOKENS.Conversations),
    spare: journalStore(locator.sessionsDir()),
    folder: cwd,
    clock: container.get(TOKENS.Clock),
    random: container.get(TOKENS.Randomness),
    notify: notices.post,
  });
  const conversation = await openConversation(context, desk);
  if (!conversation.ok) return fail(fault(conversation.error));
  await maskStoredSecrets(context);

  // A resumed conversation stays with its model, so that it never goes to another vendor unasked.
  const models = container.get(TOKENS.Models);
  const stored =
    modelChoice !== "named" && conversation.value?.begun ? models.find(conversation.value.state.model) : undefined;
  const model = stored?.ok ? { model: models.open(stored.value) } : {};
  const agent = context.makeAgent({ conversation: conversation.value, ...model, ...deps });
  return ok({ agent, desk, keyless: modelChoice === "keyless" && !stored?.ok });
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
  desk: ConversationDesk,
): Promise<Result<Conversation | undefined>> {
  const { invocation, notices, container } = context;
  const hasFile = textFlag(invocation, "session") !== undefined;
  if (invocation.command === "agent" && invocation.mode === "print") {
    if (hasFile) notices.post("--session is for the REPL: a one-shot run keeps its conversation in memory.");
    return ok(undefined);
  }
  const id = textFlag(invocation, "resume");
  if (id !== undefined || invocation.flags.continue) return desk.resume(id);
  if (invocation.command === "indusagi" && !hasFile) return desk.start();

  const resumed = await desk.resume();
  const wanted = userSystemText(container.get(TOKENS.Workplace).system ?? {});
  if (!resumed.ok || !resumed.value.begun || resumed.value.state.systemOverride === wanted) return resumed;
  notices.post("The system prompt has changed, so this is a new conversation.");
  await resumed.value.close();
  return desk.start();
}
