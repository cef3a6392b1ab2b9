import type { Thread, ThreadRefusal, ThreadRequest } from "../../adapters/acp/host.js";
import { serveAcp } from "../../adapters/acp/serve.js";
import { realPathOf } from "../../adapters/filesystem/real-path.js";
import { fail, ok } from "../../domain/result.js";
import { runRepl } from "../../domain/session/repl.js";
import { Session } from "../../domain/session/session.js";
import type { Result } from "../../ports/result.js";
import { type Closable, closeAll } from "../boot/closables.js";
import { type BootContext, badUsage } from "../boot/context.js";
import { NO_CREDENTIAL } from "../boot/model-choice.js";
import { buildBootContext } from "../boot/stages.js";
import { TOKENS } from "../container/tokens.js";
import { resolveVersion } from "../version.js";
import { openAgent } from "./open-agent.js";
import { sessionParts } from "./repl.js";
import type { Drive } from "./runner.js";

type Opened = Result<Thread, ThreadRefusal>;

export const drive: Drive = async (context) => {
  const { invocation, io, signal, container } = context;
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
    open: (request) => open(context, request),
    list: async (folder, limit) => conversations.list({ folder: folder && (await realPathOf(folder)), limit }),
  });
  return 0;
};

/** Boots a REPL in the folder that the editor names, with the command's flags and none of its terminals. */
async function open(command: BootContext, { folder, servers, resume = "" }: ThreadRequest): Promise<Opened> {
  const flags = { ...command.invocation.flags, cwd: folder, resume };
  const io = { ...command.io, terminals: undefined, mcpServers: servers };
  const closables: Closable[] = [];
  command.closables.push(() => closeAll(closables));
  const context = await buildBootContext({ ...command.invocation, mode: "repl", flags }, io, closables);
  const thread = await threadOf(context, resume);
  if (!thread.ok) await closeAll(closables);
  return thread;
}

async function threadOf(context: BootContext, resume: string): Promise<Opened> {
  const opened = context.stop ? fail(context.stop) : await openAgent(context);
  if (!opened.ok) return fail({ kind: "unusable", message: opened.error.message });
  const { agent, desk, keyless } = opened.value;
  if (keyless) return fail({ kind: "keyless", message: NO_CREDENTIAL });
  // The desk hands out a new conversation in place of one that is held.
  if (resume && !agent.conversation.begun) {
    return fail({ kind: "unusable", message: "this conversation is open in another process. Close it there first." });
  }
  return ok({
    agent,
    folder: context.cwd,
    async run(view, signal) {
      const session = new Session(sessionParts(context, agent, desk, view));
      const onReady = () => context.notices.showWith((text, level) => session.say(text, level));
      await runRepl(session, { signal, onReady, awaitsPrompt: true }).finally(() => closeAll(context.closables));
    },
  });
}
