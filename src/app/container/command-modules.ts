import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { LineDialogue } from "../../adapters/cli-text/line-dialogue.js";
import { ConversationOpener } from "../../adapters/repl/conversation-opener.js";
import { createAllowList } from "../../adapters/stores/allow-list.js";
import { journalStore } from "../../adapters/stores/conversations/journal-store.js";
import { singleFileStore } from "../../adapters/stores/conversations/single-file-store.js";
import { createCredentialStore } from "../../adapters/stores/credential-store.js";
import { learnedCompatFile } from "../../adapters/stores/learned-compat.js";
import { assembleAgent } from "../../domain/agent/assemble.js";
import { CostCap } from "../../domain/model-call/budget.js";
import { modelOpener } from "../../domain/model-call/model-opener.js";
import { printable } from "../../domain/text/printable.js";
import type { ConversationStore } from "../../ports/conversation.js";
import { numberFlag, type ParsedInvocation, textFlag } from "../invocation/parse.js";
import type { Module } from "./module.js";
import { type Paths, TOKENS as T } from "./tokens.js";

/** The standard streams, or what the caller gave in their place. */
export const streamsModule: Module = (provide) => {
  provide(T.Input, { io: T.Io }, ({ io }) => io.input);
  provide(T.Output, { io: T.Io }, ({ io }) => io.output);
  provide(T.Dialogue, { input: T.Input, output: T.Output }, ({ input, output }) => new LineDialogue(input, output));
  provide(T.Print, { io: T.Io, output: T.Output }, ({ io, output }) => async (text) => {
    await output.write(`${io.terminals?.output ? printable(text) : text}\n`);
    return 0;
  });
};

/** What the commands keep in the user's profile. */
export const profileModule: Module = (provide) => {
  const needs = { paths: T.Paths };
  provide(T.Credentials, needs, ({ paths }) => createCredentialStore(paths.locator.authStorePath()));
  provide(T.LearnedCompat, needs, ({ paths }) => learnedCompatFile(paths.locator.learnedCompatPath()));
  provide(T.AllowList, needs, ({ paths }) => createAllowList(paths.locator.projectStateDir(paths.project)));
  provide(T.Transcripts, needs, ({ paths }) => journalStore(paths.locator.sessionsDir(), { unabridged: true }));
  provide(T.Checkpoints, { undo: T.Undo }, ({ undo }) => undo);
  provide(T.Conversations, { ...needs, invocation: T.Invocation }, ({ paths, invocation }) =>
    conversationsFor(invocation, paths),
  );
  provide(
    T.Opener,
    { ...needs, store: T.Conversations, clock: T.Clock, random: T.Randomness, notices: T.Notices },
    ({ paths: { locator, folder }, notices, ...ports }) => {
      const fallbackStore = journalStore(locator.sessionsDir());
      return new ConversationOpener({ ...ports, fallbackStore, folder, notify: notices.post });
    },
  );
};

function conversationsFor(invocation: ParsedInvocation, { locator, folder }: Paths): ConversationStore {
  const file = textFlag(invocation, "session");
  if (file !== undefined) return singleFileStore(resolve(folder, file));
  return invocation.command === "agent"
    ? singleFileStore(locator.agentSessionPath(folder))
    : journalStore(locator.sessionsDir());
}

/** Agents as the command line and the settings describe them. */
export const commandAgentModule: Module = (provide) => {
  provide(T.ModelGateway, { models: T.Models, model: T.ChosenModel }, ({ models, model }) => models.open(model.card));
  provide(T.Budget, { settings: T.Settings }, ({ settings }) => new CostCap(settings.maxCost));
  provide(
    T.MakeAgent,
    {
      ports: T.AgentPorts,
      model: T.ModelGateway,
      toolBox: T.ToolBox,
      mcp: T.McpServers,
      budget: T.Budget,
      workspace: T.WorkspaceConfig,
      settings: T.Settings,
      invocation: T.Invocation,
      host: T.Host,
      models: T.Models,
      supervisor: T.Supervisor,
    },
    ({ ports, model, toolBox, mcp, budget, workspace, settings, invocation, host, models, supervisor }) =>
      (overrides = {}) => {
        const agent = assembleAgent(ports, {
          ...workspace,
          model,
          collection: invocation.flags["no-tools"] ? "none" : settings.tools?.collection,
          toolBoxes: [toolBox],
          budget,
          maxIterations: numberFlag(invocation, "max-iterations"),
          maxTokens: numberFlag(invocation, "max-tokens"),
          effort: textFlag(invocation, "effort"),
          openModel: modelOpener(models),
          async describeRepository() {
            const { project } = workspace;
            if (project === undefined || !existsSync(`${project}/.git`)) return undefined;
            const { describeRepository } = await import("../../adapters/git/repository-state.js");
            return describeRepository(project, supervisor, host.env);
          },
          ...overrides,
          runHooks: [mcp, ...(overrides.runHooks ?? [])],
        });
        host.closables.push(() => agent.close());
        return agent;
      },
  );
};
