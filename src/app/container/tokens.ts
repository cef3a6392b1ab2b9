import type { Fetch } from "../../adapters/base/http/fetch.js";
import type { Locator } from "../../adapters/base/locator.js";
import type { ProcessSupervisor } from "../../adapters/base/process/supervisor.js";
import type { McpToolBox } from "../../adapters/mcp/mcp-tool-box.js";
import type { AgentPorts, WorkspaceConfig } from "../../domain/agent/options.js";
import type { TeamRunner } from "../../domain/agent/team-runner.js";
import type { SecretMask } from "../../domain/permissions/secret-mask.js";
import type { Clock, Randomness } from "../../ports/clock.js";
import type { ConversationStore } from "../../ports/conversation.js";
import type { CredentialStore } from "../../ports/credentials.js";
import type { TaskExecutor } from "../../ports/executor.js";
import type { Differ, FileSystem, Searcher } from "../../ports/files.js";
import type { Environment } from "../../ports/io.js";
import type { ModelDirectory, ModelGateway } from "../../ports/model.js";
import type { AllowList } from "../../ports/permission.js";
import type { Result } from "../../ports/result.js";
import type { LearnedCompat, McpServerSettings, Settings } from "../../ports/settings.js";
import type { Shell } from "../../ports/shell.js";
import type { SnapshotStore } from "../../ports/snapshots.js";
import type { TeamStore } from "../../ports/team-store.js";
import type { SchemaValidator } from "../../ports/tool.js";
import type { Checkpoints, UndoHistory } from "../../ports/undo.js";
import type { InteractiveView } from "../../ports/view.js";
import type { Web } from "../../ports/web.js";
import type { Closable } from "../boot/closables.js";

/** A symbol at run time. It is typed as a class because that is the one identifier from which inversify infers `T`. */
export type Token<T> = abstract new () => T;

/** A service whose code loads on first use. Calling it again gives the same one. */
export type Lazy<T> = () => Promise<T>;

/** What a container takes from the program around it. */
export interface Host {
  readonly env: Environment;
  /** Whatever holds a resource adds its release here. */
  readonly closables: Closable[];
  notify(text: string): void;
}

/** Where the work happens, as real paths, and where our own files go. */
export interface Paths {
  readonly locator: Locator;
  readonly folder: string;
  readonly project: string;
  /** Where long command output goes. Every agent of this container can read it. */
  readonly spillDir: string;
}

export type ConnectExecutor = (
  leadModel: ModelGateway,
  notify: (text: string) => void,
) => Promise<Result<TaskExecutor>>;

function token<T>(name: string): Token<T> {
  return Symbol.for(`indusagi.${name}`) as unknown as Token<T>;
}

/** Everything that a container can supply. Rebind one before it is first used to replace it. */
export const TOKENS = {
  Host: token<Host>("Host"),
  Paths: token<Paths>("Paths"),
  Settings: token<Settings>("Settings"),
  WorkspaceConfig: token<WorkspaceConfig>("WorkspaceConfig"),
  /** Where teams send their tasks. Without a URL, they run in this process. */
  Queue: token<{ readonly url?: string }>("Queue"),

  Clock: token<Clock>("Clock"),
  Randomness: token<Randomness>("Randomness"),
  Validator: token<SchemaValidator>("Validator"),
  Mask: token<SecretMask>("Mask"),
  Files: token<FileSystem>("Files"),
  Searcher: token<Searcher>("Searcher"),
  Differ: token<Differ>("Differ"),
  Shell: token<Shell>("Shell"),
  Web: token<Web>("Web"),
  Models: token<ModelDirectory>("Models"),
  LearnedCompat: token<LearnedCompat | undefined>("LearnedCompat"),
  Credentials: token<CredentialStore>("Credentials"),
  Conversations: token<ConversationStore>("Conversations"),
  AllowList: token<AllowList>("AllowList"),
  Undo: token<Checkpoints & UndoHistory>("Undo"),
  View: token<Lazy<InteractiveView>>("View"),
  ConnectServers: token<(servers: readonly McpServerSettings[]) => Promise<McpToolBox>>("ConnectServers"),

  Snapshots: token<Lazy<SnapshotStore>>("Snapshots"),
  TeamStore: token<Lazy<TeamStore>>("TeamStore"),
  Executor: token<ConnectExecutor>("Executor"),
  TeamRunner: token<TeamRunner>("TeamRunner"),

  Supervisor: token<ProcessSupervisor>("Supervisor"),
  /** The environment of child processes, without the provider secrets. */
  ChildEnvironment: token<Environment>("ChildEnvironment"),
  Fetch: token<Lazy<Fetch>>("Fetch"),
  /** The ports that teammates and leads have in common. */
  WorkPorts: token<AgentPorts>("WorkPorts"),
  AgentPorts: token<AgentPorts>("AgentPorts"),
} as const;
