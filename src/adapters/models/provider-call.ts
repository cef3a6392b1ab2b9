import { fail, ok } from "../../domain/result.js";
import type { DeltaListener, ModelCard, ModelFailure, ModelReply, ModelRequest } from "../../ports/model.js";
import type { Result } from "../../ports/result.js";
import type { Compat } from "../../ports/settings.js";
import type { Fetch, FetchResponse } from "../base/http/fetch.js";
import type { Authorization, HeaderTable } from "./authorization.js";
import { classify, classifyThrown, type Refusal } from "./failures.js";
import type { ProviderRow } from "./providers.js";
import { ReplyDraft } from "./reply-draft.js";
import type { RequestEncoder } from "./request-encoder.js";

export interface CallContext {
  readonly card: ModelCard;
  readonly route: ProviderRow;
  /** The route's compat settings, merged with the learned ones. */
  readonly compat: Compat;
  readonly encoder: RequestEncoder;
  readonly access: Authorization;
  readonly fetch: Fetch;
  readonly request: ModelRequest;
  readonly onDelta: DeltaListener;
  readonly signal: AbortSignal;
}

export interface CallFailure extends ModelFailure {
  /** The server's error text and the request body, if the request was refused before any reply arrived. */
  readonly refused?: { readonly words: string; readonly request: Buffer };
}

export type Invoke = (context: CallContext) => Promise<Result<ModelReply, CallFailure>>;

/** How a stream ended. Undefined if its last event never came. */
export type Ending = ModelReply["stop"] | ModelFailure | Refusal | undefined;

export type StreamedResponse = Pick<FetchResponse, "ok" | "status" | "url" | "headers"> & {
  readonly body: AsyncIterable<Buffer>;
};

/** How long a server has to end the body after the last event, so that its connection can be used again. */
const LINGER_MS = 1000;
const MAX_REFUSAL_CHARS = 4000;
const ACTIVITY = { kind: "activity" } as const;

/** The part of a request that all protocols share: sending it, watching the stream, and classifying how it ended. */
export class ProviderCall {
  readonly draft: ReplyDraft;
  private readonly connection = new AbortController();
  /** The SDKs rewrap errors and drop parts of them, so the originals are kept here. */
  private refusal: Refusal | undefined;
  private networkError: unknown;
  private firstChunk: Buffer | undefined;
  private sent: Buffer | undefined;

  constructor(private readonly context: CallContext) {
    const { route, signal } = context;
    const onDelta: DeltaListener = async (delta) => {
      signal.throwIfAborted();
      await context.onDelta(delta);
      signal.throwIfAborted();
    };
    this.draft = new ReplyDraft(onDelta, route.protocol === "openai-chat" || route.selfHosted === true);
  }

  /** A body as JSON, whose field `listKey` holds the history. */
  encode(body: object, listKey: string): Uint8Array {
    this.sent = this.context.encoder.encode(body, listKey);
    return this.sent;
  }

  async run(converse: () => Promise<Ending>): Promise<Result<ModelReply, CallFailure>> {
    const { signal } = this.context;
    const hangUp = this.connection.abort.bind(this.connection, undefined);
    signal.addEventListener("abort", hangUp);
    const outcome = await converse()
      .finally(() => this.draft.announce())
      .then(
        (ending) => this.judge(ending),
        (thrown) =>
          this.refusal ? this.judge(this.refusal) : classifyThrown(this.networkError ?? thrown, this.context),
      );
    signal.removeEventListener("abort", hangUp);

    if (typeof outcome === "string") {
      setTimeout(hangUp, LINGER_MS).unref();
      return ok(await this.draft.finish(outcome));
    }
    hangUp();
    const { usage } = this.draft;
    const failure: CallFailure = signal.aborted ? { kind: "aborted", message: "the request was aborted" } : outcome;
    return fail({ ...failure, ...(usage && { usage }) });
  }

  /** Adds the route's headers and signature. Throws unless the answer is a success. */
  async post(url: string, ownHeaders: HeaderTable, body: Uint8Array): Promise<StreamedResponse> {
    const { route, access, fetch, signal } = this.context;
    try {
      const unsigned = { ...ownHeaders, "user-agent": "indusagi-agent", ...route.headers };
      const headers = (await access.sign?.(new URL(url), unsigned, body)) ?? unsigned;
      signal.throwIfAborted();
      const response = await fetch(url, {
        method: "POST",
        headers,
        body,
        // A compressing proxy would hold deltas back.
        compress: false,
        // llama.cpp advertises keep-alive, but closes the connection after each stream.
        repeatable: true,
        signal: this.connection.signal,
      });
      const { ok, status } = response;
      if (ok) return { ok, status, url, headers: response.headers, body: this.watch(response.body) };
      this.refusal = { status, headers: response.headers, body: await response.text().catch(() => "") };
      throw new Error(`HTTP ${status}`);
    } catch (thrown) {
      this.networkError = thrown;
      throw thrown;
    }
  }

  /** Options that turn off an SDK's own retries, timeout and logging, and make it use our fetch. */
  sdkOptions() {
    const post = (url: string, init: { headers: Iterable<[string, string]>; body: Uint8Array }) => {
      const headers = [...init.headers].filter(([name]) => !name.startsWith("x-stainless-"));
      return this.post(url, Object.fromEntries(headers), init.body);
    };
    return {
      baseURL: this.context.access.baseUrl,
      // The SDKs use no more of a response than `StreamedResponse` has.
      fetch: post as unknown as typeof globalThis.fetch,
      maxRetries: 0,
      timeout: 2 ** 31 - 1,
      logLevel: "off",
    } as const;
  }

  /** Any bytes count as activity, pings and comments too. The deltas that arrive together are passed on together. */
  private async *watch(body: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    for await (const chunk of body) {
      this.firstChunk ??= chunk;
      await this.context.onDelta(ACTIVITY);
      yield chunk;
      await this.draft.announce();
    }
  }

  private judge(ending: Ending): ModelReply["stop"] | CallFailure {
    if (typeof ending === "string") return ending;
    if (ending) return "kind" in ending ? ending : this.refusedWith(ending);
    const start = this.firstChunk?.toString("utf8", 0, 4096) ?? "";
    if (/^\s*[[{<]/.test(start)) return this.refusedWith({ status: 200, body: start });
    return { kind: "transient", message: `${this.context.route.name} ended its reply before it was complete` };
  }

  private refusedWith(refusal: Refusal): CallFailure {
    const { sent: request, draft } = this;
    const refused = request && draft.isEmpty && { words: refusal.body.slice(0, MAX_REFUSAL_CHARS), request };
    return { ...classify(refusal, this.context, request), ...(refused && { refused }) };
  }
}
