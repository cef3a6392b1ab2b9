import { realpathSync, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { isAbsolute, join, resolve } from "node:path";
import type { Container } from "inversify";
import { systemRandomness } from "../../adapters/base/clock.js";
import { Locator } from "../../adapters/base/locator.js";
import { MemoryConversationStore } from "../../adapters/in-memory/memory-conversation-store.js";
import { parseAddress } from "../../adapters/queue/address.js";
import { EMPTY_FOLDER } from "../../domain/agent/assemble.js";
import type { AgentPorts } from "../../domain/agent/options.js";
import { fail, ok } from "../../domain/result.js";
import type { Environment } from "../../ports/io.js";
import type { Settings } from "../../ports/settings.js";
import { closeAll } from "../boot/closables.js";
import { containerWith } from "../container/create-container.js";
import { defineModule } from "../container/module.js";
import { TOKENS as T, type Token } from "../container/tokens.js";
import { workspaceConfigOf } from "../container/workspace-config.js";
import { checkContainerOptions, checkSettings, defined } from "./check-options.js";
import { EMBEDDED_SERVERS, embeddedServers } from "./embedded-servers.js";
import { libraryRemedy } from "./remedies.js";

export interface ContainerOptions {
  /** The absolute path of the one folder that the agent may work in. Without it, there are no built-in tools. */
  readonly folder?: string;
  /** Where keys and endpoints come from, and what commands inherit, less the keys. By default the process's. */
  readonly env?: Environment;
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
  clock: T.Clock,
  random: T.Randomness,
  validator: T.Validator,
  mask: T.Mask,
  files: T.Files,
  searcher: T.Searcher,
  differ: T.Differ,
  shell: T.Shell,
  web: T.Web,
  allowList: T.AllowList,
  checkpoints: T.Undo,
  teamLeader: T.TeamRunner,
};

/** An embedded agent has none of the user's stored conversations, credentials or approvals. */
const embeddedModule = defineModule((provide) => {
  provide(T.Conversations, [], () => new MemoryConversationStore());
  provide(T.Credentials, [], () => ({
    readAll: async () => ok({}),
    update: async () => fail("this agent has no credential store"),
  }));
  provide(T.LearnedCompat, [], () => undefined);
  provide(T.AllowList, [], () => {
    const entries: string[] = [];
    return {
      entries: async () => entries,
      add: async (entry) => ok(void entries.push(entry)),
      clear: async () => ok(void entries.splice(0)),
    };
  });
  provide(T.WorkspaceConfig, [T.Paths, T.Settings, T.Host], (paths, settings, { env }) => {
    const workspace = workspaceConfigOf(paths, settings, env);
    return {
      ...workspace,
      folder: paths.folder === EMPTY_FOLDER ? undefined : paths.folder,
      wordRemedy: libraryRemedy,
      restrictReads: true,
      system: { preamble: settings.systemPrompt },
    };
  });
  provide(EMBEDDED_SERVERS, [T.Settings, T.ConnectServers, T.Host], ({ mcpServers = [] }, connect, { closables }) =>
    embeddedServers(() => connect(mcpServers), closables),
  );
});

/**
 * The ports of embedded agents. Rebind any token before the first agent is made; many agents can share one.
 * Throws if the options are wrong.
 */
export function createEmbeddedContainer(options: ContainerOptions = {}): Container {
  checkContainerOptions(options);
  const { env = process.env, onNotice = () => {} } = options;
  const address = options.queue === undefined ? undefined : parseAddress(options.queue);
  if (address && !address.ok) throw new TypeError(address.error);
  const folder = folderOf(options);
  const locator = new Locator(env);
  // A folder of its own, so that no other container's agents can read this one's command output.
  const spillDir = join(locator.profileDir(), "embedded", systemRandomness.id());
  const closables = [() => rm(spillDir, { recursive: true, force: true })];
  const container = containerWith({ env, closables, notify: onNotice }, embeddedModule);
  container.bind(T.Paths).toConstantValue({ locator, folder, project: folder, spillDir });
  container.bind(T.Settings).toConstantValue(settingsOf(options));
  container.bind(T.Queue).toConstantValue({ url: options.queue });
  for (const [name, port] of Object.entries(knownPorts(options.ports))) {
    container.rebind(PORT_TOKENS[name as keyof AgentPorts]).toConstantValue(port);
  }
  return container;
}

/** Ends every process and connection that a container's agents started. */
export function closeContainer(container: Container): Promise<void> {
  return closeAll(container.get(T.Host).closables);
}

export function hasFolder(container: Container): boolean {
  return container.get(T.Paths).folder !== EMPTY_FOLDER;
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

function settingsOf({ settings, folder }: ContainerOptions): Settings {
  if (settings === undefined) return {};
  // The copy drops `undefined` at every depth, and is safe from the caller's later changes.
  const copy: Settings = JSON.parse(JSON.stringify(settings));
  checkSettings(copy);
  const local = copy.mcpServers?.find((server) => "command" in server);
  if (local && folder === undefined) {
    throw new TypeError(`the MCP server "${local.id}" needs a folder to start in; pass one as \`folder\``);
  }
  return copy;
}
