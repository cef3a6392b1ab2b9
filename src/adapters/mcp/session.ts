import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport, SseError } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport, StreamableHTTPError } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { McpError, ResultSchema, ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { onAbort } from "../../domain/abort.js";
import { messageOf } from "../../domain/result.js";
import type { SecretMask } from "../../domain/safety/secret-mask.js";
import { oneLine, tail } from "../../domain/text/clip.js";
import type { CredentialStore } from "../../ports/credentials.js";
import type { Environment } from "../../ports/io.js";
import type { JsonObject } from "../../ports/message.js";
import type { McpServerSettings } from "../../ports/settings.js";
import type { ToolContext } from "../../ports/tool.js";
import type { Fetch } from "../http/fetch.js";
import { withWebResponses } from "../http/web-fetch.js";
import { within } from "../shell/deadline.js";
import type { ProcessSupervisor } from "../shell/supervisor.js";
import { ProcessTransport } from "./process-transport.js";
import type { ToolList } from "./server-tool.js";
import { SignInNeeded, signedInFetch } from "./signed-in-fetch.js";
import { listTools } from "./tool-list.js";

/** How long a call may go without an answer or a sign of progress. */
const CALL_SILENCE_MS = 10 * 60_000;
const GOODBYE_MS = 500;
const SHOWN_LOG_LENGTH = 600;
/** How a server that knows only the older HTTP+SSE transport refuses the newer one. */
const LEGACY_STATUSES: readonly unknown[] = [400, 404, 405, 406, 415];

export interface SessionSupport {
  readonly folder: string;
  /** What a server's process inherits. */
  readonly childEnv: Environment;
  readonly supervisor: ProcessSupervisor;
  readonly fetch: Fetch;
  readonly credentials: CredentialStore;
  /** Gains the servers' tokens and secret settings. */
  readonly mask: SecretMask;
  readonly version: string;
}

/** One life of a server, from its handshake to its end. */
export class Session {
  onToolsChanged?: () => void;
  /** Settles, with the reason, when the server goes away or we close it. */
  readonly ended: Promise<string>;
  hasEnded = false;

  #end!: (reason: string) => void;
  readonly #client: Client;
  #transport: Transport | undefined;
  #lostBecause: string | undefined;
  #probing = false;
  #closing: Promise<void> | undefined;

  constructor(
    private readonly server: McpServerSettings,
    private readonly support: SessionSupport,
    private readonly timeoutMs: number,
  ) {
    this.ended = new Promise((resolve) => {
      this.#end = (reason) => {
        this.hasEnded = true;
        resolve(reason);
      };
    });
    this.#client = new Client({ name: "indusagi", version: support.version });
    this.#client.setNotificationHandler(ToolListChangedNotificationSchema, () => this.onToolsChanged?.());
  }

  async open(): Promise<void> {
    const { server, support } = this;
    if ("url" in server) {
      await this.#openHosted(server);
      this.#client.onerror = (error) => void this.#checkAlive(error);
    } else {
      const child = support.supervisor.spawn(server.command, server.args ?? [], {
        cwd: support.folder,
        env: { ...support.childEnv, ...server.env },
        stdio: "pipe",
      });
      await this.#connect(new ProcessTransport(child));
    }
    this.#client.onclose = () => this.#end(this.explain("the connection closed"));
  }

  listTools(): Promise<ToolList> {
    return listTools(this.#client, this.timeoutMs);
  }

  async call(name: string, input: JsonObject, { signal, progress }: ToolContext): Promise<JsonObject> {
    // The SDK never removes its listener, and would cancel finished calls whenever the run's signal fired.
    const own = new AbortController();
    const release = onAbort(signal, () => own.abort("The user stopped the call"));
    try {
      return await this.#client.request({ method: "tools/call", params: { name, arguments: input } }, ResultSchema, {
        signal: own.signal,
        timeout: Math.max(CALL_SILENCE_MS, this.timeoutMs),
        resetTimeoutOnProgress: true,
        onprogress: ({ progress: done, total, message }) =>
          progress(`${message ?? (total ? `${done} of ${total}` : done)}\n`),
      });
    } finally {
      release();
    }
  }

  /** Whether a request was turned away, without being run, because the server has forgotten this session. */
  wasForgotten(error: unknown): boolean {
    return error instanceof StreamableHTTPError && error.code === 404 && this.#transport?.sessionId !== undefined;
  }

  /** The best account of a failure, with a local server's last output. Masked before it is cut. */
  explain(error: unknown): string {
    const { mask } = this.support;
    const local = this.#transport instanceof ProcessTransport ? this.#transport : undefined;
    const status = error instanceof StreamableHTTPError && Number(error.code) > 0 ? `HTTP ${error.code}: ` : "";
    const cause = oneLine(mask.apply(local?.failure ?? this.#lostBecause ?? status + messageOf(error)), 2000);
    const isOwnAnswer = error instanceof McpError && !local?.failure;
    const log = isOwnAnswer ? "" : tail(mask.apply(local?.log ?? "").trim(), SHOWN_LOG_LENGTH);
    return log ? `${cause}. Its last output:\n${log}` : cause;
  }

  close(): Promise<void> {
    this.#end("it was closed");
    this.#closing ??= Promise.resolve().then(async () => {
      const transport = this.#transport;
      if (transport instanceof StreamableHTTPClientTransport && !this.#lostBecause) {
        const goodbye = transport.terminateSession().catch(() => {});
        await within(GOODBYE_MS, goodbye);
      }
      await transport?.close();
    });
    return this.#closing;
  }

  async #openHosted({ id, url: address, headers }: Extract<McpServerSettings, { url: string }>): Promise<void> {
    const url = new URL(address);
    const plain = withWebResponses(this.support.fetch);
    const hasOwnToken = new Headers(headers).has("authorization");
    const fetch = hasOwnToken ? plain : signedInFetch({ ...this.support, id, url, fetch: plain });
    const options = { fetch, requestInit: { headers } };
    try {
      await this.#connect(new StreamableHTTPClientTransport(url, options));
    } catch (error) {
      if (this.#closing || !(error instanceof StreamableHTTPError && LEGACY_STATUSES.includes(error.code))) throw error;
      await this.#connect(new SSEClientTransport(url, options)).catch((legacyError) => {
        // A second refusal says no more than the first did.
        throw legacyError instanceof SseError && legacyError.code !== undefined ? error : legacyError;
      });
    }
  }

  #connect(transport: Transport): Promise<void> {
    this.#transport = transport;
    return this.#client.connect(transport, { timeout: this.timeoutMs });
  }

  /** When a hosted server dies, the SDK reports a broken stream and leaves the calls on it waiting. */
  async #checkAlive(error: Error): Promise<void> {
    if (this.#probing || this.#closing || error instanceof SignInNeeded) return;
    const isStreamTrouble = error.message.includes("SSE stream disconnected");
    if (!(error instanceof SseError || isStreamTrouble)) return;
    this.#probing = true;
    // The older transport can't resume a stream, so there a break always ends the session.
    const isAlive = isStreamTrouble && (await this.#client.ping().then(Boolean, (cause) => cause instanceof McpError));
    this.#probing = false;
    if (isAlive) return;
    this.#lostBecause = "the connection was lost";
    await this.#transport?.close();
  }
}
