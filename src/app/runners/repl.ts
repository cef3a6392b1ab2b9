import { storeApiKey } from "../../adapters/auth/api-key.js";
import { providerTable } from "../../adapters/models/providers.js";
import type { ConversationOpener } from "../../adapters/repl/conversation-opener.js";
import { runRepl } from "../../adapters/repl/repl.js";
import { Session, type SessionParts } from "../../adapters/repl/session.js";
import type { Agent } from "../../domain/agent/agent.js";
import { displayPath } from "../../domain/paths.js";
import { count } from "../../domain/text/amounts.js";
import { printable } from "../../domain/text/printable.js";
import type { InteractiveView } from "../../ports/view.js";
import type { BootContext } from "../boot/context.js";
import { isAttended } from "../boot/io.js";
import { NO_CREDENTIAL } from "../boot/model-choice.js";
import { TOKENS } from "../container/tokens.js";
import { textFlag } from "../invocation/parse.js";
import { openAgent } from "./open-agent.js";
import type { CommandHandler } from "./runner.js";

const MAX_COMPLETED_FILES = 100_000;

export const handle: CommandHandler = async (context) => {
  const { container, invocation, io, notices, signal } = context;
  const view = await container.get(TOKENS.View)();
  const opened = await openAgent(context);
  if (!opened.ok) return opened.error;
  const { agent, opener, keyless } = opened.value;
  const session = new Session(sessionParts(context, agent, opener, view));
  if (keyless && !session.attended) notices.post(NO_CREDENTIAL);

  const onReady = () => notices.showWith((text, level) => session.say(text, level));
  const options = { firstLine: invocation.prompt, firstRun: keyless && session.attended, signal, onReady };
  await runRepl(session, { ...options, onInterrupt: io.onInterrupt });
  await view.close();
  notices.showWith((text) => io.output.writeError(`${printable(text)}\n`));
  if (agent.conversation.begun && isAttended(io)) notices.post(`To resume: ${resumeCommand(context, agent)}`);
  // A script that pipes in a prompt must hear that it failed.
  return session.lastRunFailed && !session.attended && !session.leaving ? 1 : 0;
};

export function sessionParts(
  context: BootContext,
  agent: Agent,
  opener: ConversationOpener,
  view: InteractiveView,
): SessionParts {
  const { container, invocation, settings, cwd, fleet, budget, signal } = context;
  const { skills = [], boundary } = container.get(TOKENS.WorkspaceConfig);
  return {
    agent,
    opener,
    view,
    skills,
    folder: cwd,
    effort: textFlag(invocation, "effort"),
    budget,
    models: container.get(TOKENS.Models),
    files: container.get(TOKENS.Files),
    undo: container.get(TOKENS.Undo),
    allowList: container.get(TOKENS.AllowList),
    clock: container.get(TOKENS.Clock),
    providers: providerTable(settings.providers).filter(({ fallback }) => fallback),
    storeApiKey: (provider, key) => storeApiKey(container.get(TOKENS.Credentials), provider, key),
    async listFiles() {
      const query = { path: cwd, maxResults: MAX_COMPLETED_FILES, skip: boundary?.hidden ?? [] };
      const found = await container.get(TOKENS.Searcher).search(query, signal);
      return found.ok ? found.value.hits.map(({ path }) => displayPath(path, cwd)) : [];
    },
    describeServers: () =>
      fleet
        ?.status()
        .map(
          ({ id, state, tools, detail }) => `${id}: ${state}, ${count(tools, "tool")}${detail ? ` (${detail})` : ""}`,
        ) ?? [],
  };
}

function resumeCommand({ invocation, locator, cwd }: BootContext, { conversation }: Agent): string {
  const { location = "", state } = conversation;
  if (location.startsWith(locator.sessionsDir())) return `indusagi --resume ${state.id}`;
  const quoted = `'${location.replaceAll("'", "'\\''")}'`;
  return location === locator.agentSessionPath(cwd) ? "agent" : `${invocation.command} --session ${quoted}`;
}
