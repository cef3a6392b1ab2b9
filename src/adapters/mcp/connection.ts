import { unlessAborted } from "../../domain/abort.js";
import { fail, ok } from "../../domain/result.js";
import { SerialQueue } from "../../domain/serial-queue.js";
import { printable } from "../../domain/text/printable.js";
import type { Environment } from "../../ports/io.js";
import type { JsonObject } from "../../ports/message.js";
import type { Result } from "../../ports/result.js";
import type { McpServerSettings } from "../../ports/settings.js";
import type { Tool, ToolContext, ToolResult } from "../../ports/tool.js";
import type { ServerTool, ToolList } from "./server-tool.js";
import { Session, type SessionSupport } from "./session.js";
import { SignInNeeded } from "./signed-in-fetch.js";
import { toolName } from "./tool-name.js";
import { toolResultOf } from "./tool-result.js";
import { expandVariables } from "./variables.js";

const DEFAULT_TIMEOUT_SECS = 30;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const MAX_RESTARTS = 3;
const RESTART_WINDOW_MS = 60_000;
const STOPPED: ToolResult = {
  output: "The call was stopped. The server may have done part of it.",
  isError: true,
  detail: { kind: "stopped" },
};

export interface McpServerStatus {
  readonly id: string;
  /** A server that is `down` was connected once, and the next call to it starts it again. */
  readonly state: "connecting" | "connected" | "needs sign-in" | "failed" | "down" | "closed";
  readonly tools: number;
  readonly detail?: string;
}

export interface ConnectionSupport extends SessionSupport {
  /** For `${VAR}` in the settings. No server inherits it. */
  readonly env: Environment;
  notify(text: string): void;
}

/** One configured server, across its restarts. Its tools stay listed while it is down. */
export class Connection {
  tools: readonly Tool[] = [];

  #state: McpServerStatus["state"] = "connecting";
  #detail: string | undefined;
  #problems: readonly string[] = [];
  #current: Promise<Result<Session>> | undefined;
  #live: Session | undefined;
  #restarts: number[] = [];
  readonly #sessions = new Set<Session>();
  readonly #listings = new SerialQueue();

  constructor(
    private readonly server: McpServerSettings,
    private readonly support: ConnectionSupport,
    private readonly onToolsChanged: () => void,
  ) {}

  status(): McpServerStatus {
    const detail = this.#detail ?? printable(this.#problems.join("; "));
    return { id: this.server.id, state: this.#state, tools: this.tools.length, ...(detail && { detail }) };
  }

  /** Never rejects: a failure is a notice, and a state. */
  connect(): Promise<Result<Session>> {
    this.#current ??= this.#open().then((opened) => {
      if (!opened.ok) this.#current = undefined;
      return opened;
    });
    return this.#current;
  }

  async close(): Promise<void> {
    this.#enter("closed");
    await Promise.all([...this.#sessions].map((session) => this.#retire(session)));
  }

  async #open(): Promise<Result<Session>> {
    const expanded = expandVariables(this.server, this.support.env);
    if (!expanded.ok) return this.#failToOpen("failed", expanded.error);
    for (const secret of expanded.value.secrets) this.support.mask.add(secret);

    const seconds = this.server.timeoutSecs ?? DEFAULT_TIMEOUT_SECS;
    const timeoutMs = Math.min(seconds * 1000, LONGEST_TIMER_MS);
    const session = new Session(expanded.value.server, this.support, timeoutMs);
    this.#sessions.add(session);
    this.#enter("connecting");

    let timer: NodeJS.Timeout | undefined;
    const deadline = new Promise<never>((_resolve, reject) => {
      const reason = `it wasn't ready within ${seconds} s (its timeoutSecs setting allows longer)`;
      timer = setTimeout(reject, timeoutMs, reason);
    });
    try {
      const ended = session.ended.then((reason) => Promise.reject(reason));
      await Promise.race([deadline, ended, session.open().then(() => this.#follow(session))]);
      this.#live = session;
      void session.ended.then((reason) => this.#lose(session, reason));
      this.#enter("connected");
      return ok(session);
    } catch (error) {
      void this.#retire(session);
      return this.#failToOpen(error instanceof SignInNeeded ? "needs sign-in" : "failed", session.explain(error));
    } finally {
      clearTimeout(timer);
    }
  }

  /** Lists the tools now, and again when they change. A burst of changes costs one more listing. */
  #follow(session: Session): Promise<void> {
    let isQueued = false;
    const list = () =>
      this.#listings.run(async () => {
        isQueued = false;
        this.#adopt(await session.listTools());
      });
    session.onToolsChanged = () => {
      if (isQueued) return;
      isQueued = true;
      // If the listing fails, the last good one stands.
      list().catch(() => {});
    };
    return list();
  }

  #adopt({ tools, problems }: ToolList): void {
    for (const problem of problems) {
      if (!this.#problems.includes(problem)) this.#notify(`has a problem: ${problem}`);
    }
    this.#problems = problems;
    this.tools = tools.map((tool) => ({
      name: toolName(this.server.id, tool.name),
      description: tool.description,
      inputSchema: tool.inputSchema,
      effect: tool.readOnly ? "read" : "change",
      run: (input, context) => this.#call(tool, input, context),
    }));
    this.onToolsChanged();
  }

  /** A call that may have reached the server is never sent again. */
  async #call(tool: ServerTool, input: JsonObject, context: ToolContext, isRetry = false): Promise<ToolResult> {
    const opened = await unlessAborted(this.#sessionForCall(), context.signal);
    if (!opened) return STOPPED;
    if (!opened.ok) return this.#errorResult(`is not available: ${opened.error}`);
    const session = opened.value;
    try {
      return toolResultOf(await session.call(tool, input, context));
    } catch (error) {
      if (context.signal.aborted) return STOPPED;
      if (!isRetry && session.wasForgotten(error)) {
        this.#drop(session);
        return this.#call(tool, input, context, true);
      }
      if (!session.hasEnded) return this.#errorResult(`failed the call: ${session.explain(error)}`);
      const advice = "The call may or may not have taken effect, so check before repeating it.";
      return this.#errorResult(`went away during the call: ${session.explain(error)}\n${advice}`);
    }
  }

  async #sessionForCall(): Promise<Result<Session>> {
    if (this.#state === "closed") return fail("it was closed");
    if (this.#current) return this.#current;
    this.#restarts = this.#restarts.filter((time) => time > Date.now() - RESTART_WINDOW_MS);
    if (this.#restarts.length >= MAX_RESTARTS) {
      return fail(`it was restarted ${MAX_RESTARTS} times in the last minute, and ${this.#detail}`);
    }
    this.#restarts.push(Date.now());
    return this.connect();
  }

  #lose(session: Session, reason: string): void {
    if (session !== this.#live) return;
    this.#drop(session);
    this.#enter("down", reason);
    this.#notify(`went down: ${reason}`);
  }

  #drop(session: Session): void {
    if (session !== this.#live) return;
    this.#live = undefined;
    this.#current = undefined;
    void this.#retire(session);
  }

  async #retire(session: Session): Promise<void> {
    await session.close();
    this.#sessions.delete(session);
  }

  #failToOpen(state: McpServerStatus["state"], reason: string): Result<never> {
    this.#enter(state, reason);
    this.#notify(`did not connect: ${reason}`);
    return fail(reason);
  }

  #enter(state: McpServerStatus["state"], detail?: string): void {
    if (this.#state === "closed") return;
    this.#state = state;
    this.#detail = detail && printable(detail);
  }

  #notify(news: string): void {
    if (this.#state !== "closed") this.support.notify(printable(`The MCP server ${this.server.id} ${news}`));
  }

  #errorResult(news: string): ToolResult {
    return { output: `The MCP server ${this.server.id} ${news}`, isError: true };
  }
}
