import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SseError } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport, StreamableHTTPError } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { McpError, ResultSchema, ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import type { JsonObject } from "../../ports/message.js";
import { within } from "../base/process/deadline.js";
import type { CallOptions, ClientOptions, Failure, ProtocolClient } from "./protocol-client.js";
import type { ServerTool } from "./server-tool.js";

const GOODBYE_MS = 500;

/** Speaks the revisions up to 2025-11-25, which open with `initialize`. */
export class HandshakeClient implements ProtocolClient {
  readonly #client: Client;
  #isProbing = false;
  #isOver = false;

  constructor(
    private readonly transport: Transport,
    private readonly options: ClientOptions,
  ) {
    this.#client = new Client(options.identity);
    this.#client.setNotificationHandler(ToolListChangedNotificationSchema, options.onToolsChanged);
  }

  async connect(): Promise<void> {
    await this.#client.connect(this.transport, { timeout: this.options.timeoutMs });
    this.#client.onerror = (error) => void this.#checkAlive(error);
    this.#client.onclose = this.options.onClose;
  }

  hasTools(): boolean {
    return Boolean(this.#client.getServerCapabilities()?.tools);
  }

  listPage(cursor: string | undefined): Promise<JsonObject> {
    const timeout = this.options.timeoutMs;
    return this.#client.request({ method: "tools/list", params: { cursor } }, ResultSchema, { timeout });
  }

  call({ name }: ServerTool, input: JsonObject, options: CallOptions): Promise<JsonObject> {
    return this.#client.request({ method: "tools/call", params: { name, arguments: input } }, ResultSchema, options);
  }

  classify(error: unknown): Failure {
    const status = error instanceof StreamableHTTPError && Number(error.code) > 0 ? error.code : undefined;
    const wasForgotten = status === 404 && this.transport.sessionId !== undefined;
    return { status, wasForgotten, isProtocolError: error instanceof McpError };
  }

  async close(): Promise<void> {
    const owesGoodbye = !this.#isOver;
    this.#isOver = true;
    if (owesGoodbye && this.transport instanceof StreamableHTTPClientTransport) {
      const goodbye = this.transport.terminateSession().catch(() => {});
      await within(GOODBYE_MS, goodbye);
    }
    await this.transport.close();
  }

  /** When a hosted server dies, the SDK reports a broken stream and leaves the calls on it waiting. */
  async #checkAlive(error: Error): Promise<void> {
    if (this.#isProbing || this.#isOver) return;
    const isStreamTrouble = error.message.includes("SSE stream disconnected");
    if (!(error instanceof SseError || isStreamTrouble)) return;
    this.#isProbing = true;
    // The older transport can't resume a stream, so there a break always ends the session.
    const isAlive = isStreamTrouble && (await this.#client.ping().then(Boolean, (cause) => cause instanceof McpError));
    this.#isProbing = false;
    if (isAlive) return;
    this.#isOver = true;
    await this.transport.close();
  }
}
