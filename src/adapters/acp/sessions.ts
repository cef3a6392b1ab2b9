import { isAbsolute } from "node:path";
import { setImmediate as nextTick } from "node:timers/promises";
import { type AgentConnection, type McpServer, RequestError } from "@agentclientprotocol/sdk";
import type { Agent } from "../../domain/agent/agent.js";
import { SerialQueue } from "../../domain/serial-queue.js";
import type { McpServerSettings } from "../../ports/settings.js";
import { Editor } from "./editor.js";
import { EditorView } from "./editor-view.js";
import type { AcpHost } from "./host.js";
import { usableModels } from "./models.js";
import { SessionConfig } from "./session-config.js";

const RESOURCE_NOT_FOUND = -32002;

export interface OpenSession {
  readonly id: string;
  readonly agent: Agent;
  readonly view: EditorView;
  readonly config: SessionConfig;
  close(): Promise<void>;
}

/** The sessions of one connection. They open and close in order, so that none outlives the connection. */
export class Sessions {
  readonly #open = new Map<string, OpenSession>();
  readonly #changes = new SerialQueue();

  constructor(
    private readonly host: AcpHost,
    private readonly connection: AgentConnection,
  ) {}

  find(id: string): OpenSession | undefined {
    return this.#open.get(id);
  }

  get(id: string): OpenSession {
    const session = this.find(id);
    if (!session) throw RequestError.sessionNotFound(id);
    return session;
  }

  /** With `resume`, loads that conversation, afresh if it is already open here. */
  open({ cwd, mcpServers }: { cwd: string; mcpServers: McpServer[] }, resume?: string): Promise<OpenSession> {
    requireAbsolute(cwd);
    return this.#changes.run(async () => {
      const present = resume === undefined ? undefined : this.find(resume);
      // The conversation isn't stored yet, so closing it would leave nothing to load.
      if (present && !present.agent.conversation.begun) return present;
      await present?.close();
      const thread = await this.host.open({ folder: cwd, servers: mcpServers.map(settingsOf), resume });
      if (!thread.ok) {
        const { kind, message } = thread.error;
        if (kind === "missing") throw new RequestError(RESOURCE_NOT_FOUND, message, { sessionId: resume });
        throw (kind === "keyless" ? RequestError.authRequired : RequestError.invalidParams)(undefined, message);
      }
      const { agent, models, run } = thread.value;
      const id = resume ?? agent.conversation.state.id;
      const editor = new Editor(this.connection.client, id, () => this.host.random.id());
      const config = new SessionConfig(thread.value, editor, await usableModels(models, agent.model.card));
      const view = new EditorView(editor, thread.value, config);
      const closing = new AbortController();
      // An editor drops updates for a session that it doesn't know yet, so the response goes first.
      const running = nextTick().then(() => run(view, closing.signal));
      running.catch((bug) => this.connection.close(bug));
      const close = () => {
        this.#open.delete(id);
        view.close();
        closing.abort();
        return running;
      };
      const session = { id, agent, view, config, close };
      this.#open.set(id, session);
      return session;
    });
  }

  /** Tells each session's editor of the models that have become usable. */
  async refreshAll(): Promise<void> {
    await Promise.all([...this.#open.values()].map(({ config }) => config.refresh()));
  }

  close(id: string): Promise<void> {
    return this.#changes.run(() => this.get(id).close());
  }

  /** Throws the bug that ended a session, if one did. */
  closeAll(): Promise<void> {
    return this.#changes.run(async () => {
      const closing = [...this.#open.values()].map((session) => session.close());
      await Promise.allSettled(closing);
      await Promise.all(closing);
    });
  }
}

export function requireAbsolute(cwd: string): void {
  if (!isAbsolute(cwd)) throw RequestError.invalidParams(undefined, `cwd must be an absolute path, not "${cwd}".`);
}

function settingsOf(server: McpServer): McpServerSettings {
  const byName = (pairs: { name: string; value: string }[]) =>
    Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
  return "url" in server
    ? { id: server.name, url: server.url, headers: byName(server.headers) }
    : { id: server.name, command: server.command, args: server.args, env: byName(server.env) };
}
