/**
 * The agent as a library, and the two commands as functions.
 * @module
 */

export type { Container } from "inversify";
export { BRAND, envName, Locator, type Locator as ShellLocator } from "../adapters/base/locator.js";
export { END_OF_INPUT, TextView } from "../adapters/cli-text/text-view.js";
export { applyUpgrades, UPGRADES, type Upgrade } from "../adapters/settings/upgrades.js";
export type { ChatEnd, ChatEvent } from "../adapters/sse/chat-events.js";
export type { ChatRefusal, ChatReply, ChatService } from "../adapters/sse/chat-service.js";
export { journalStore } from "../adapters/stores/conversations/journal-store.js";
export type { PostgresStoreOptions } from "../adapters/stores/conversations/postgres/options.js";
export type { PostgresPool } from "../adapters/stores/conversations/postgres/pool.js";
export { type PostgresStore, postgresStore } from "../adapters/stores/conversations/postgres/postgres-store.js";
export type { ToolCollection as ToolCollectionName } from "../ports/settings.js";
export { type Closable, closeAll } from "./boot/closables.js";
export type { AgentDeps, BootContext, MakeAgent, Stage } from "./boot/context.js";
export type { BootIo } from "./boot/io.js";
export { DEFAULT_SETTINGS, loadSettings } from "./boot/load-settings.js";
export { FALLBACK_MODEL_ID, resolveModelId } from "./boot/model-choice.js";
export { BOOT_STAGES, buildBootContext, runStages } from "./boot/stages.js";
export type { Token } from "./container/module.js";
export { TOKENS } from "./container/tokens.js";
export * from "./domain.js";
export { AGENT_FLAG_SPECS, FLAG_SPECS, type FlagKind, type FlagSpec, type FlagValue } from "./invocation/flags.js";
export {
  type InvocationError,
  type Mode,
  type ParsedInvocation,
  type TokenizeOptions,
  tokenizeInvocation,
} from "./invocation/parse.js";
export { renderUsage } from "./invocation/usage.js";
export { type CreateAgentOptions, createAgent } from "./library/create-agent.js";
export { type ChatServiceOptions, createChatService } from "./library/create-chat-service.js";
export { type ContainerOptions, closeContainer, createEmbeddedContainer } from "./library/embedded-container.js";
export { openConversation } from "./library/open-conversation.js";
export { runAuthCommand } from "./library/run-auth-command.js";
export { type RunTeamOptions, runTeam, type StartTeamOptions, startTeam, type Team } from "./library/run-team.js";
export { defineTool } from "./library/schemas.js";
export { run } from "./run.js";
export {
  type NoRunnerError,
  OneShotRunner,
  ReplRunner,
  RUNNERS,
  type Runner,
  selectRunner,
  WireRunner,
} from "./runners/registry.js";
export { resolveVersion } from "./version.js";
