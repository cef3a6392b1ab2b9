import type { Thread, ThreadRefusal, ThreadRequest } from "../../adapters/acp/host.js";
import { usableModels } from "../../adapters/acp/models.js";
import { serveAcp } from "../../adapters/acp/serve.js";
import { availableSignIns } from "../../adapters/auth/oauth-clients.js";
import { realPathOf } from "../../adapters/base/files/real-path.js";
import { providerTable } from "../../adapters/models/providers.js";
import { type ReplOptions, runRepl } from "../../adapters/repl/repl.js";
import { fail, ok } from "../../domain/result.js";
import type { ModelCard } from "../../ports/model.js";
import type { Result } from "../../ports/result.js";
import { type Closable, closeAll } from "../boot/closables.js";
import { badUsage } from "../boot/context.js";
import { NO_CREDENTIAL } from "../boot/model-choice.js";
import type { Resolved } from "../container/module.js";
import { TOKENS as T } from "../container/tokens.js";
import { resolveVersion } from "../version.js";
import { defineRunner } from "./runner.js";

type Opened = Result<Thread, ThreadRefusal>;

const NEEDS = {
  invocation: T.Invocation,
  io: T.Io,
  input: T.Input,
  output: T.Output,
  signal: T.Signal,
  random: T.Randomness,
  host: T.Host,
  settings: T.Settings,
  conversations: T.Conversations,
  boot: T.Boot,
};
type Deps = Resolved<typeof NEEDS>;

const MODEL_NEEDS = { models: T.Models, credentials: T.Credentials, chosen: T.ChosenModel };
const THREAD_NEEDS = {
  ...MODEL_NEEDS,
  openAgent: T.OpenAgent,
  services: T.ReplServices,
  conversations: T.Conversations,
  notices: T.Notices,
  host: T.Host,
};

export const runner = defineRunner(NEEDS, async (deps) => {
  const { invocation, input, output, signal, random, host, settings, conversations } = deps;
  if (invocation.prompt !== undefined || ["continue", "resume", "session"].some((flag) => invocation.flags[flag])) {
    return badUsage("--acp takes no prompt, --continue, --resume or --session: the editor chooses the conversation.");
  }
  await serveAcp({
    input,
    output,
    signal,
    random,
    version: resolveVersion(),
    signIns: availableSignIns(providerTable(settings.providers, host.env), settings.providers),
    checkCredentials: () => checkCredentials(deps),
    open: (request) => open(deps, request),
    list: async (folder, limit) => conversations.list({ folder: folder && (await realPathOf(folder)), limit }),
  });
  return 0;
});

/** Boots again, since the user may have changed the settings too. */
async function checkCredentials({ boot, invocation, io }: Deps): Promise<Result<void>> {
  const closables: Closable[] = [];
  try {
    const booted = await boot({ invocation, io, closables }, MODEL_NEEDS);
    return booted.ok ? await requireUsableModel(booted.value, booted.value.chosen.card) : fail(booted.error.message);
  } finally {
    await closeAll(closables);
  }
}

/** Any model will do, since the editor can switch to it. */
async function requireUsableModel(deps: Resolved<typeof MODEL_NEEDS>, current: ModelCard): Promise<Result<void>> {
  if ((await usableModels(deps.models, current)).length > 0) return ok();
  const stored = await deps.credentials.readAll();
  return stored.ok ? fail(NO_CREDENTIAL) : stored;
}

/** Boots a REPL in the folder that the editor names, with the command's flags and none of its terminals. */
async function open(command: Deps, { folder, servers, resume }: ThreadRequest): Promise<Opened> {
  const flags = { ...command.invocation.flags, cwd: folder, resume: resume ?? "" };
  const invocation = { ...command.invocation, mode: "repl", flags } as const;
  const io = { ...command.io, terminals: undefined, mcpServers: servers };
  const closables: Closable[] = [];
  command.host.closables.push(() => closeAll(closables));
  const booted = await command.boot({ invocation, io, closables }, THREAD_NEEDS);
  const thread = booted.ok ? await threadOf(booted.value, resume) : refusal("unusable", booted.error.message);
  if (!thread.ok) await closeAll(closables);
  return thread;
}

async function threadOf(deps: Resolved<typeof THREAD_NEEDS>, resume: string | undefined): Promise<Opened> {
  const { models, services, conversations, notices, host } = deps;
  // An empty id would be taken for no id, and start a new conversation.
  if (resume === "") return refusal("missing", "the conversation's id is empty.");
  const opened = await deps.openAgent();
  if (!opened.ok) {
    const stored = resume === undefined ? ok() : await conversations.read(resume);
    return refusal(!stored.ok && stored.error.kind === "missing" ? "missing" : "unusable", opened.error.message);
  }
  const { agent } = opened.value;
  const usable = await requireUsableModel(deps, agent.model.card);
  if (!usable.ok) return refusal("keyless", usable.error);
  // The opener hands out a new conversation in place of one that is locked.
  if (resume && !agent.conversation.begun) {
    return refusal("unusable", "this conversation is open in another process. Close it there first.");
  }
  const run: Thread["run"] = async (view, signal) => {
    const options: ReplOptions = { signal, awaitsPrompt: true, onReady: (say) => notices.showWith(say) };
    await runRepl(agent, view, services, options).finally(() => closeAll(host.closables));
  };
  return ok({ agent, models, folder: services.folder, run });
}

function refusal(kind: ThreadRefusal["kind"], message: string): Opened {
  return fail({ kind, message });
}
