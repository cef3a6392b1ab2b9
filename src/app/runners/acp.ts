import type { Thread, ThreadRefusal, ThreadRequest } from "../../adapters/acp/host.js";
import { usableModels } from "../../adapters/acp/models.js";
import { serveAcp } from "../../adapters/acp/serve.js";
import { availableSignIns } from "../../adapters/auth/oauth-clients.js";
import { realPathOf } from "../../adapters/base/files/real-path.js";
import { providerTable } from "../../adapters/models/providers.js";
import { runRepl } from "../../adapters/repl/repl.js";
import { Session } from "../../adapters/repl/session.js";
import { fail, ok } from "../../domain/result.js";
import type { ModelCard } from "../../ports/model.js";
import type { Result } from "../../ports/result.js";
import { type Closable, closeAll } from "../boot/closables.js";
import { type BootContext, badUsage } from "../boot/context.js";
import { NO_CREDENTIAL } from "../boot/model-choice.js";
import { buildBootContext } from "../boot/stages.js";
import { TOKENS } from "../container/tokens.js";
import { resolveVersion } from "../version.js";
import { openAgent } from "./open-agent.js";
import { sessionParts } from "./repl.js";
import type { CommandHandler } from "./runner.js";

type Opened = Result<Thread, ThreadRefusal>;

export const handle: CommandHandler = async (context) => {
  const { invocation, io, signal, container, settings } = context;
  if (invocation.prompt !== undefined || ["continue", "resume", "session"].some((flag) => invocation.flags[flag])) {
    return badUsage("--acp takes no prompt, --continue, --resume or --session: the editor chooses the conversation.");
  }
  const conversations = container.get(TOKENS.Conversations);
  await serveAcp({
    input: io.input,
    output: io.output,
    signal,
    version: resolveVersion(),
    random: container.get(TOKENS.Randomness),
    signIns: availableSignIns(providerTable(settings.providers, container.get(TOKENS.Host).env), settings.providers),
    checkCredentials: () => checkCredentials(context),
    open: (request) => open(context, request),
    list: async (folder, limit) => conversations.list({ folder: folder && (await realPathOf(folder)), limit }),
  });
  return 0;
};

/** Boots again, since the user may have changed the settings too. */
async function checkCredentials({ invocation, io }: BootContext): Promise<Result<void>> {
  const closables: Closable[] = [];
  try {
    const context = await buildBootContext(invocation, io, closables);
    if (context.stop) return fail(context.stop.message);
    const card = context.container.get(TOKENS.Models).find(context.modelId);
    return card.ok ? await requireUsableModel(context, card.value) : card;
  } finally {
    await closeAll(closables);
  }
}

/** Any model will do, since the editor can switch to it. */
async function requireUsableModel({ container }: BootContext, current: ModelCard): Promise<Result<void>> {
  if ((await usableModels(container.get(TOKENS.Models), current)).length > 0) return ok();
  const stored = await container.get(TOKENS.Credentials).readAll();
  return stored.ok ? fail(NO_CREDENTIAL) : stored;
}

/** Boots a REPL in the folder that the editor names, with the command's flags and none of its terminals. */
async function open(command: BootContext, { folder, servers, resume }: ThreadRequest): Promise<Opened> {
  const flags = { ...command.invocation.flags, cwd: folder, resume: resume ?? "" };
  const io = { ...command.io, terminals: undefined, mcpServers: servers };
  const closables: Closable[] = [];
  command.closables.push(() => closeAll(closables));
  const context = await buildBootContext({ ...command.invocation, mode: "repl", flags }, io, closables);
  const thread = await threadOf(context, resume);
  if (!thread.ok) await closeAll(closables);
  return thread;
}

async function threadOf(context: BootContext, resume: string | undefined): Promise<Opened> {
  if (context.stop) return fail({ kind: "unusable", message: context.stop.message });
  // An empty id would be taken for no id, and start a new conversation.
  if (resume === "") return fail({ kind: "missing", message: "the conversation's id is empty." });
  const opened = await openAgent(context);
  if (!opened.ok) {
    const kind = resume !== undefined && (await isMissing(context, resume)) ? "missing" : "unusable";
    return fail({ kind, message: opened.error.message });
  }
  const { agent, opener } = opened.value;
  const usable = await requireUsableModel(context, agent.model.card);
  if (!usable.ok) return fail({ kind: "keyless", message: usable.error });
  // The opener hands out a new conversation in place of one that is held.
  if (resume && !agent.conversation.begun) {
    return fail({ kind: "unusable", message: "this conversation is open in another process. Close it there first." });
  }
  return ok({
    agent,
    models: context.container.get(TOKENS.Models),
    folder: context.cwd,
    async run(view, signal) {
      const session = new Session(sessionParts(context, agent, opener, view));
      const onReady = () => context.notices.showWith((text, level) => session.say(text, level));
      await runRepl(session, { signal, onReady, awaitsPrompt: true }).finally(() => closeAll(context.closables));
    },
  });
}

async function isMissing({ container }: BootContext, id: string): Promise<boolean> {
  const stored = await container.get(TOKENS.Conversations).read(id);
  return !stored.ok && stored.error.kind === "missing";
}
