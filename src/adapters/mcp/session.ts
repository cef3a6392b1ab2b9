import { onAbort } from "../../domain/abort.js";
import type { SecretMask } from "../../domain/permissions/secret-mask.js";
import { oneLine, tail } from "../../domain/text/clip.js";
import type { CredentialStore } from "../../ports/credentials.js";
import type { Environment } from "../../ports/io.js";
import type { JsonObject } from "../../ports/message.js";
import type { McpServerSettings } from "../../ports/settings.js";
import type { ToolContext } from "../../ports/tool.js";
import type { Fetch } from "../base/http/fetch.js";
import { withWebResponses } from "../base/http/web-fetch.js";
import type { ProcessSupervisor } from "../base/process/supervisor.js";
import { negotiate } from "./negotiation.js";
import { plainMessageOf } from "./plain-message.js";
import type { ClientOptions, Failure, HostedEndpoint, ProtocolClient } from "./protocol-client.js";
import { ServerProcess } from "./server-process.js";
import type { ServerTool, ToolList } from "./server-tool.js";
import { signedInFetch } from "./signed-in-fetch.js";
import { listTools } from "./tool-list.js";

/** How long a call may go without an answer or a sign of progress. */
const CALL_SILENCE_MS = 10 * 60_000;
const SHOWN_LOG_LENGTH = 600;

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

/** One life of a server, from the first request to its end, in whichever revision it speaks. */
export class Session {
  onToolsChanged?: () => void;
  /** Settles, with the reason, when the server goes away or we close it. */
  readonly ended: Promise<string>;
  hasEnded = false;

  #end!: (reason: string) => void;
  /** The one that connected. */
  #client!: ProtocolClient;
  /** Every one that was tried, since the error that is reported may be an earlier one's. */
  readonly #clients: ProtocolClient[] = [];
  #process: ServerProcess | undefined;
  #lostBecause: string | undefined;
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
  }

  async open(): Promise<void> {
    const options: ClientOptions = {
      identity: { name: "indusagi", version: this.support.version },
      timeoutMs: this.timeoutMs,
      onToolsChanged: () => this.onToolsChanged?.(),
      onClose: () => {
        if (!this.#closing) this.#lostBecause = "the connection was lost";
        this.#end(this.explain("the connection closed"));
      },
    };
    await negotiate(this.#reachServer(), options, async (client) => {
      if (this.#closing) throw new Error("it was closed");
      this.#clients.push(client);
      await client.connect();
      this.#client = client;
    });
  }

  listTools(): Promise<ToolList> {
    return listTools(this.#client);
  }

  async call(tool: ServerTool, input: JsonObject, { signal, progress }: ToolContext): Promise<JsonObject> {
    // The older SDK never removes its listener, and would cancel finished calls whenever the run's signal fired.
    const own = new AbortController();
    const release = onAbort(signal, () => own.abort("The user stopped the call"));
    try {
      return await this.#client.call(tool, input, {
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
    return this.#classify(error).wasForgotten === true;
  }

  /** The best account of a failure, with a local server's last output. Masked before it is cut. */
  explain(error: unknown): string {
    const { mask } = this.support;
    const local = this.#process;
    const { status, isProtocolError } = this.#classify(error);
    const message = (status ? `HTTP ${status}: ` : "") + plainMessageOf(error);
    const cause = oneLine(mask.apply(local?.failure ?? this.#lostBecause ?? message), 2000);
    const isOwnAnswer = isProtocolError && !local?.failure;
    const log = isOwnAnswer ? "" : tail(mask.apply(local?.log ?? "").trim(), SHOWN_LOG_LENGTH);
    return log ? `${cause}. Its last output:\n${log}` : cause;
  }

  close(): Promise<void> {
    this.#end("it was closed");
    this.#closing ??= Promise.resolve().then(async () => {
      await Promise.all([...this.#clients.map((client) => client.close()), this.#process?.close()]);
    });
    return this.#closing;
  }

  #classify(error: unknown): Failure {
    const failures = this.#clients.map((client) => client.classify(error));
    return failures.find(({ status, isProtocolError }) => status || isProtocolError) ?? {};
  }

  #reachServer(): ServerProcess | HostedEndpoint {
    const { server, support } = this;
    if ("url" in server) {
      const { id, headers } = server;
      const url = new URL(server.url);
      const plain = withWebResponses(support.fetch);
      const hasOwnToken = new Headers(headers).has("authorization");
      const fetch = hasOwnToken ? plain : signedInFetch({ ...support, id, url, fetch: plain });
      return { url, fetch, requestInit: { headers } };
    }
    const child = support.supervisor.spawn(server.command, server.args ?? [], {
      cwd: support.folder,
      env: { ...support.childEnv, ...server.env },
      stdio: "pipe",
    });
    this.#process = new ServerProcess(child);
    return this.#process;
  }
}
