import type { JsonObject } from "../../ports/message.js";
import type { ServerTool } from "./server-tool.js";

/** One way of speaking to one server. Each SDK has its own, and results come back unchecked from both. */
export interface ProtocolClient {
  connect(): Promise<void>;
  hasTools(): boolean;
  listPage(cursor: string | undefined): Promise<JsonObject>;
  call(tool: ServerTool, input: JsonObject, options: CallOptions): Promise<JsonObject>;
  /** Says what kind of failure one of this client's errors is. Only the client knows its SDK's classes. */
  classify(error: unknown): Failure;
  /** Leaves a local server's process running. */
  close(): Promise<void>;
}

export interface ClientOptions {
  readonly identity: { readonly name: string; readonly version: string };
  /** For every request except a call. */
  readonly timeoutMs: number;
  onToolsChanged(): void;
  onClose(): void;
}

export interface HostedEndpoint {
  readonly url: URL;
  readonly fetch: (target: string | URL, init?: RequestInit) => Promise<Response>;
  readonly requestInit: RequestInit;
}

export interface CallOptions {
  readonly signal: AbortSignal;
  readonly timeout: number;
  readonly resetTimeoutOnProgress: boolean;
  onprogress(report: { progress: number; total?: number; message?: string }): void;
}

export interface Failure {
  /** The status of an HTTP refusal. */
  readonly status?: number;
  /** The error is at the level of the protocol, so a local server's log would add nothing. */
  readonly isProtocolError?: boolean;
  /** The request was turned away, without being run, because the server has forgotten our session. */
  readonly wasForgotten?: boolean;
}
