import { realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import type { Container } from "inversify";
import { systemRandomness } from "../../adapters/base/clock.js";
import { removeTree } from "../../adapters/base/files/remove-tree.js";
import { Locator } from "../../adapters/base/locator.js";
import { parseAddress } from "../../adapters/queue/address.js";
import { withPlainHosts } from "../../adapters/settings/entries.js";
import { EMPTY_FOLDER } from "../../domain/agent/assemble-tools.js";
import type { AgentPorts } from "../../domain/agent/options.js";
import { fail, ok } from "../../domain/result.js";
import type { Environment } from "../../ports/io.js";
import type { ModelDirectory, ModelGateway } from "../../ports/model.js";
import type { Settings } from "../../ports/settings.js";
import { closeAll } from "../boot/closables.js";
import { NO_STREAMS } from "../boot/io.js";
import { FALLBACK_MODEL_ID } from "../boot/model-choice.js";
import { workspaceConfigOf } from "../boot/workspace-config.js";
import { agentModule, WORK_PORT_TOKENS } from "../container/agent-module.js";
import { baseModule } from "../container/base-module.js";
import { createContainer } from "../container/create-container.js";
import { mcpModule } from "../container/mcp-module.js";
import { constant, type Module, type Token } from "../container/module.js";
import { executorModule, projectModule, teamRunnerModule } from "../container/project-module.js";
import { TOKENS as T } from "../container/tokens.js";
import { checkContainerOptions, checkSettings, defined } from "./check-options.js";
import { libraryRemedy } from "./remedies.js";

export interface ContainerOptions {
  /** The absolute path of the one folder that the agent may work in. Without it, there are no built-in tools. */
  readonly folder?: string;
  /**
   * Where keys and endpoints come from, and what commands inherit, less the keys. Without it, keys come from the
   * process's environment, of which commands get only `PATH`, the locale and the like.
   */
  readonly env?: Environment;
  /**
   * By default, commands see only the folder, the system's programs and what the settings list. With false, they read
   * what this process can, inherit its environment and reach its loopback, as those of the `indusagi` command do.
   */
  readonly isolated?: boolean;
  /** As in `settings.json`, without its shorthands. No settings file is ever read. */
  readonly settings?: Settings;
  /** Replaces ports, for the agent and its teammates. With `files`, the folder need not exist on disk. */
  readonly ports?: Partial<AgentPorts>;
  /** A Redis URL, to run teams' tasks on workers. */
  readonly queue?: string;
  /** Hears what concerns no single run, such as an MCP server that failed. */
  readonly onNotice?: (text: string) => void;
}

const PORT_TOKENS: Record<keyof AgentPorts, Token<unknown>> = {
  ...WORK_PORT_TOKENS,
  languageServers: T.LanguageServers,
  checkpoints: T.Checkpoints,
  teamLeader: T.TeamRunner,
};

/** An embedded agent has none of the user's streams, stored conversations, credentials or approvals. */
const embeddedModule: Module = (provide) => {
  provide(T.Input, {}, () => NO_STREAMS.input);
  provide(T.Output, {}, () => NO_STREAMS.output);
  provide(T.ModelGateway, { models: T.Models, settings: T.Settings }, ({ models, settings }) =>
    openModel(models, settings.defaultModel ?? FALLBACK_MODEL_ID),
  );
  provide(T.WorkspaceConfig, { paths: T.Paths, settings: T.Settings, host: T.Host }, ({ paths, settings, host }) => {
    const { boundary, ...config } = workspaceConfigOf(paths, settings, host.env);
    // Each agent reads only the `spillDir` that it is given.
    const readable = boundary?.readable?.filter((path) => path !== paths.spillDir);
    return {
      ...config,
      folder: paths.folder === EMPTY_FOLDER ? undefined : paths.folder,
      boundary: { ...boundary, readable, isolated: paths.isolatedHome !== undefined },
      spillDir: paths.spillDir,
      wordRemedy: libraryRemedy,
      restrictReads: true,
      system: { preamble: settings.systemPrompt },
    };
  });
  // Undo is for a person at a terminal, and would cost every turn of a server two snapshots.
  provide(T.Checkpoints, {}, () => undefined);
  provide(T.Credentials, {}, () => ({
    readAll: async () => ok({}),
    update: async () => fail("this agent has no credential store"),
  }));
  provide(T.LearnedCompat, {}, () => undefined);
  provide(T.AllowList, {}, () => {
    const entries: string[] = [];
    return {
      entries: async () => entries,
      add: async (entry) => ok(void entries.push(entry)),
      clear: async () => ok(void entries.splice(0)),
    };
  });
};

/**
 * The ports of embedded agents. Rebind any token before the first agent is made; many agents can share one.
 * Throws if the options are wrong.
 */
export function createEmbeddedContainer(options: ContainerOptions = {}): Container {
  checkContainerOptions(options);
  const { env = process.env, isolated = true, onNotice = () => {} } = options;
  const address = options.queue === undefined ? undefined : parseAddress(options.queue);
  if (address && !address.ok) throw new TypeError(address.error);
  const folder = folderOf(options);
  const locator = new Locator(env);
  // A folder of its own, so that no other container's agents can read this one's command output or caches.
  const own = join(locator.profileDir(), "embedded", systemRandomness.id());
  const ownPaths = { spillDir: join(own, "output"), isolatedHome: isolated ? join(own, "home") : undefined };
  const closables = [() => removeTree(own)];
  const container = createContainer([
    constant(T.Host, { env, isEnvPrivate: isolated && options.env === undefined, closables, notify: onNotice }),
    constant(T.Paths, { locator, folder, project: folder, ...ownPaths }),
    constant(T.Settings, withoutUnaskedServers(settingsOf(options))),
    baseModule,
    agentModule,
    projectModule,
    teamRunnerModule(),
    executorModule(options.queue),
    mcpModule({}),
    embeddedModule,
  ]);
  for (const [name, port] of Object.entries(knownPorts(options.ports))) {
    container.rebind(PORT_TOKENS[name as keyof AgentPorts]).toConstantValue(port);
  }
  return container;
}

/** Ends every process and connection that a container's agents started. */
export function closeContainer(container: Container): Promise<void> {
  return closeAll(container.get(T.Host).closables);
}

/** A place for one agent's long command output, which the container's other agents can't read. */
export function spillFolderIn(container: Container) {
  const path = join(dirname(container.get(T.Paths).spillDir), `output-${systemRandomness.id()}`);
  return { path, remove: () => removeTree(path) };
}

export function openModel(models: ModelDirectory, id: string): ModelGateway {
  const card = models.find(id);
  if (!card.ok) throw new TypeError(card.error);
  return models.open(card.value);
}

/** The ports that are really given. A misspelt name would leave the real adapter in use, so it is refused. */
export function knownPorts(ports: Partial<AgentPorts> | undefined): Partial<AgentPorts> {
  const unknown = Object.keys(ports ?? {}).find((name) => !Object.hasOwn(PORT_TOKENS, name));
  if (unknown === undefined) return defined(ports);
  throw new TypeError(`"${unknown}" is not a port; the ports are ${Object.keys(PORT_TOKENS).join(", ")}`);
}

function folderOf({ folder, ports }: ContainerOptions): string {
  if (folder === undefined) return EMPTY_FOLDER;
  if (!isAbsolute(folder)) throw new TypeError(`folder must be an absolute path, but is "${folder}"`);
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return realpathSync.native(folder);
  if (ports?.files) return resolve(folder);
  throw new TypeError(`folder must be an existing folder, but "${folder}" is not`);
}

function withoutUnaskedServers(settings: Settings): Settings {
  return { ...settings, diagnostics: { enabled: false, ...settings.diagnostics } };
}

function settingsOf({ settings, folder }: ContainerOptions): Settings {
  if (settings === undefined) return {};
  // The copy drops `undefined` at every depth, and is safe from the caller's later changes.
  const copy: Settings = JSON.parse(JSON.stringify(settings));
  checkSettings(copy);
  const local = copy.mcpServers?.find((server) => "command" in server);
  if (local && folder === undefined) {
    throw new TypeError(`the MCP server "${local.id}" needs a folder to start in; pass one as \`folder\``);
  }
  return copy.sandbox ? { ...copy, sandbox: withPlainHosts(copy.sandbox) } : copy;
}
