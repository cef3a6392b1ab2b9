import { realpathSync } from "node:fs";
import { isAbsolute } from "node:path";
import type { Container } from "inversify";
import { Locator } from "../../adapters/filesystem/locator.js";
import { MemoryConversationStore } from "../../adapters/memory/memory-conversation-store.js";
import { fail, ok } from "../../domain/result.js";
import type { Environment } from "../../ports/io.js";
import type { Settings } from "../../ports/settings.js";
import { closeAll } from "../boot/closables.js";
import { containerWith } from "../container/create-container.js";
import { defineModule } from "../container/module.js";
import { TOKENS as T } from "../container/tokens.js";
import { workplaceOf } from "../container/workplace.js";

/** The working folder of an agent that was given none. Nothing is there. */
const NOWHERE = "/nonexistent";

export interface ContainerOptions {
  /** The absolute path of the one folder that the agent may work in. Without it, there are no built-in tools. */
  readonly folder?: string;
  /** Where keys and endpoints come from, and what commands inherit, less the keys. By default the process's. */
  readonly env?: Environment;
  /** As in `settings.json`. No settings file is ever read. */
  readonly settings?: Settings;
  /** A Redis URL, to run teams' tasks on workers. */
  readonly queue?: string;
  /** Hears what concerns no single run, such as an MCP server that failed. */
  readonly onNotice?: (text: string) => void;
}

/** An embedded agent has none of the user's stored conversations, credentials or approvals. */
const embeddedModule = defineModule((provide) => {
  provide(T.Conversations, [], () => new MemoryConversationStore());
  provide(T.Credentials, [], () => ({
    readAll: async () => ok({}),
    update: async () => fail("this agent has no credential store"),
  }));
  provide(T.AllowList, [], () => {
    const entries: string[] = [];
    return {
      entries: async () => entries,
      add: async (entry) => ok(void entries.push(entry)),
      clear: async () => ok(void entries.splice(0)),
    };
  });
  provide(T.Workplace, [T.Site, T.Settings, T.Host], (site, settings, { env }) => {
    const workplace = workplaceOf(site, settings, env);
    return { ...workplace, fenced: true, system: { preamble: settings.systemPrompt } };
  });
});

/** The ports of embedded agents. Rebind any token before the first agent is made; many agents can share one. */
export function createEmbeddedContainer(options: ContainerOptions = {}): Container {
  const { env = process.env, settings = {}, onNotice = () => {} } = options;
  if (options.folder !== undefined && !isAbsolute(options.folder)) {
    throw new TypeError(`folder must be an absolute path, but is "${options.folder}"`);
  }
  const folder = options.folder === undefined ? NOWHERE : realpathSync.native(options.folder);
  const container = containerWith({ env, closables: [], notify: onNotice }, embeddedModule);
  container.bind(T.Site).toConstantValue({ locator: new Locator(env), folder, project: folder });
  container.bind(T.Settings).toConstantValue(settings);
  container.bind(T.Queue).toConstantValue({ url: options.queue });
  return container;
}

/** Ends every process and connection that a container's agents started. */
export function closeContainer(container: Container): Promise<void> {
  return closeAll(container.get(T.Host).closables);
}

export function hasFolder(container: Container): boolean {
  return container.get(T.Site).folder !== NOWHERE;
}
