import type { Fetch } from "../../adapters/base/http/fetch.js";
import type { Locator } from "../../adapters/base/locator.js";
import type { ProcessSupervisor } from "../../adapters/base/process/supervisor.js";
import type { LineDialogue } from "../../adapters/cli-text/line-dialogue.js";
import type { McpToolBox } from "../../adapters/mcp/mcp-tool-box.js";
import type { RunningWorker } from "../../adapters/queue/queue-worker.js";
import type { ReplServices } from "../../adapters/repl/commands/command.js";
import type { ConversationOpener } from "../../adapters/repl/conversation-opener.js";
import type { ConsultedFile } from "../../adapters/settings/configuration.js";
import type { UnusedSetup } from "../../adapters/settings/unused-setup.js";
import type { Agent } from "../../domain/agent/agent.js";
import type { AgentPorts, WorkspaceConfig } from "../../domain/agent/options.js";
import type { TeamRunner } from "../../domain/agent/team-runner.js";
import type { CostCap } from "../../domain/model-call/budget.js";
import type { SecretMask } from "../../domain/permissions/secret-mask.js";
import type { RunHook } from "../../domain/run/run-hook.js";
import type { ConnectExecutor } from "../../domain/team/lead/team-lead.js";
import type { Branches } from "../../ports/branches.js";
import type { Clock, Randomness } from "../../ports/clock.js";
import type { CommandParser, DependencyHosts } from "../../ports/command-parser.js";
import type { ConversationStore } from "../../ports/conversation.js";
import type { CredentialStore } from "../../ports/credentials.js";
import type { LanguageServers } from "../../ports/diagnostics.js";
import type { Differ, FileSystem, PdfReader, Searcher } from "../../ports/files.js";
import type { Environment, InputSource, OutputSink } from "../../ports/io.js";
import type { ModelDirectory, ModelGateway } from "../../ports/model.js";
import type { AllowList } from "../../ports/permission.js";
import type { Result } from "../../ports/result.js";
import type { LearnedCompat, Settings } from "../../ports/settings.js";
import type { Shell } from "../../ports/shell.js";
import type { SnapshotStore } from "../../ports/snapshots.js";
import type { TeamStore } from "../../ports/team-store.js";
import type { SchemaValidator, ToolBox } from "../../ports/tool.js";
import type { Tracer } from "../../ports/tracer.js";
import type { Checkpoints, UndoHistory } from "../../ports/undo.js";
import type { InteractiveView } from "../../ports/view.js";
import type { Web } from "../../ports/web.js";
import type { WorkingTree } from "../../ports/working-tree.js";
import type { Closable } from "../boot/closables.js";
import type { AgentDeps, ChosenModel, MakeAgent, Stop } from "../boot/context.js";
import type { BootIo } from "../boot/io.js";
import type { Notices } from "../boot/notices.js";
import type { ParsedInvocation } from "../invocation/parse.js";
import type { Lazy, Needs, Resolved, Token } from "./module.js";

/** What a container takes from the program around it. */
export interface Host {
  readonly env: Environment;
  /** Set if `env` was not given for commands, which then inherit only what is safe. */
  readonly isEnvPrivate?: boolean;
  /** Whatever holds a resource adds its release here. */
  readonly closables: Closable[];
  notify(text: string): void;
}

/** Where the work happens, as real paths, and where our own files go. */
export interface Paths {
  readonly locator: Locator;
  readonly folder: string;
  readonly project: string;
  /** Where long command output goes, unless an agent has a folder of its own for that. */
  readonly spillDir: string;
  /** The home folder of isolated commands, which holds their package caches. */
  readonly isolatedHome?: string;
}

/** As a tool box, the servers' tools. As a hook, it holds the first request until they have connected or failed. */
export interface McpServers extends ToolBox, RunHook, Pick<McpToolBox, "status"> {
  /** Begins to connect now, and not at the first request. */
  start(): Promise<void>;
}

export interface OpenedAgent {
  readonly agent: Agent;
  /** No model was chosen, and none can be used. */
  readonly keyless: boolean;
}

/** Boots another command line, and resolves `needs` from its container. */
export type Boot = <const N extends Needs>(
  command: { readonly invocation: ParsedInvocation; readonly io: BootIo; readonly closables: Closable[] },
  needs: N,
) => Promise<Result<Resolved<N>, Stop>>;

function token<T>(name: string): Token<T> {
  return Symbol.for(`indusagi.${name}`) as unknown as Token<T>;
}

/** Everything that a container can supply. Rebind one before it is first used to replace it. */
export const TOKENS = {
  // Plain values, from boot or from the library's options.
  Host: token<Host>("Host"),
  Paths: token<Paths>("Paths"),
  Settings: token<Settings>("Settings"),
  WorkspaceConfig: token<WorkspaceConfig>("WorkspaceConfig"),

  // The ports that each mode chooses.
  /** The model of an agent that names none. */
  ModelGateway: token<ModelGateway>("ModelGateway"),
  /** Tools besides the built-in ones. */
  ToolBox: token<ToolBox>("ToolBox"),
  Credentials: token<CredentialStore>("Credentials"),
  Input: token<InputSource>("Input"),
  Output: token<OutputSink>("Output"),
  View: token<Lazy<InteractiveView>>("View"),
  Conversations: token<ConversationStore>("Conversations"),
  AllowList: token<AllowList>("AllowList"),
  LearnedCompat: token<LearnedCompat | undefined>("LearnedCompat"),

  // The ports that every mode shares.
  Clock: token<Clock>("Clock"),
  Randomness: token<Randomness>("Randomness"),
  Validator: token<SchemaValidator>("Validator"),
  Mask: token<SecretMask>("Mask"),
  Files: token<FileSystem>("Files"),
  Searcher: token<Searcher>("Searcher"),
  Differ: token<Differ>("Differ"),
  LanguageServers: token<LanguageServers | undefined>("LanguageServers"),
  PdfReader: token<PdfReader>("PdfReader"),
  Shell: token<Shell>("Shell"),
  Parser: token<CommandParser>("Parser"),
  DependencyHosts: token<DependencyHosts>("DependencyHosts"),
  Web: token<Web>("Web"),
  Tracer: token<Tracer>("Tracer"),
  Fetch: token<Lazy<Fetch>>("Fetch"),
  Supervisor: token<ProcessSupervisor>("Supervisor"),
  /** The environment of child processes, without the provider secrets. */
  ChildEnvironment: token<Environment>("ChildEnvironment"),
  ModelsUnder: token<(settings: Settings) => ModelDirectory>("ModelsUnder"),
  Models: token<ModelDirectory>("Models"),
  McpServers: token<McpServers>("McpServers"),
  Branches: token<Lazy<Branches>>("Branches"),
  WorkingTree: token<WorkingTree>("WorkingTree"),
  Undo: token<Checkpoints & UndoHistory>("Undo"),
  Checkpoints: token<Checkpoints | undefined>("Checkpoints"),
  Snapshots: token<Lazy<SnapshotStore>>("Snapshots"),
  /** `warn` hears of damaged journals. */
  TeamStore: token<(warn?: (text: string) => void) => Promise<TeamStore>>("TeamStore"),
  Executor: token<ConnectExecutor>("Executor"),
  /** Its teams also commit their tasks to `branch`, if one is given. */
  MakeTeamRunner: token<(branch?: string) => TeamRunner>("MakeTeamRunner"),
  TeamRunner: token<TeamRunner>("TeamRunner"),
  /** The ports that teammates and leads have in common. */
  WorkPorts: token<AgentPorts>("WorkPorts"),
  AgentPorts: token<AgentPorts>("AgentPorts"),

  // Only in the commands' containers.
  /** The mode's work. It gives an exit code, or a reason to stop. */
  Runner: token<() => Promise<number | Stop>>("Runner"),
  Invocation: token<ParsedInvocation>("Invocation"),
  Io: token<BootIo>("Io"),
  Signal: token<AbortSignal>("Signal"),
  Notices: token<Notices>("Notices"),
  UnusedSetup: token<UnusedSetup>("UnusedSetup"),
  SettingsFiles: token<readonly ConsultedFile[]>("SettingsFiles"),
  ChosenModel: token<ChosenModel>("ChosenModel"),
  Boot: token<Boot>("Boot"),
  /** One cap for all of the command's agents. */
  Budget: token<CostCap>("Budget"),
  MakeAgent: token<MakeAgent>("MakeAgent"),
  /** Makes an agent on the conversation that the flags ask for, or on the one that the user picked. */
  OpenAgent: token<(overrides?: AgentDeps, picked?: string) => Promise<Result<OpenedAgent, Stop>>>("OpenAgent"),
  MaskStoredSecrets: token<() => Promise<void>>("MaskStoredSecrets"),
  Opener: token<ConversationOpener>("Opener"),
  /** Stored conversations with the messages that compaction replaced. */
  Transcripts: token<ConversationStore>("Transcripts"),
  /** Prints an answer or a report, which may hold untrusted text. */
  Print: token<(text: string) => Promise<0>>("Print"),
  Dialogue: token<LineDialogue>("Dialogue"),
  ReplServices: token<ReplServices>("ReplServices"),
  StartWorker: token<(options: { url: string; concurrency: number }) => Promise<Result<RunningWorker>>>("StartWorker"),
} as const;
