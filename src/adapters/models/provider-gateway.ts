import { CHARS_PER_TOKEN, estimateTokens, overheadTokens } from "../../domain/conversation/tokens.js";
import { modelName, promptTokens } from "../../domain/conversation/usage.js";
import { isGuessed } from "../../domain/model-call/model-card.js";
import { MIN_OUTPUT_TOKENS, roomForReply } from "../../domain/model-call/output-limit.js";
import { fail, messageOf } from "../../domain/result.js";
import { formatTokens } from "../../domain/text/amounts.js";
import type { Message, Usage } from "../../ports/message.js";
import type {
  DeltaListener,
  ModelCard,
  ModelFailure,
  ModelGateway,
  ModelReply,
  ModelRequest,
} from "../../ports/model.js";
import type { Result } from "../../ports/result.js";
import type { Compat, LearnedCompat, Protocol } from "../../ports/settings.js";
import type { Fetch } from "../base/http/fetch.js";
import { type Authorization, fatal } from "./authorization.js";
import { compatAfter, isEffortField, mergeCompat } from "./compat.js";
import type { CallContext, Invoke } from "./provider-call.js";
import type { ProviderRow } from "./providers.js";
import { limitsIn, NAMES_OUTPUT_LIMIT, outputLimitIn } from "./refusal-facts.js";
import { RequestEncoder } from "./request-encoder.js";

/** A smaller prompt count means that the server left out cached tokens, and not that it truncated the prompt. */
const MIN_WINDOW = 1000;
/** Each match costs at least about one token, which gives a lower bound on a text's tokens. */
const WORD_PART = /[\p{L}\p{N}]{1,8}/gu;

/** Finds the fetch and the credential for one request. */
export type Connect = (signal: AbortSignal) => Promise<Result<{ fetch: Fetch; access: Authorization }, ModelFailure>>;

const PROTOCOLS: Readonly<Record<Protocol, () => Promise<{ readonly invoke: Invoke }>>> = {
  anthropic: () => import("./anthropic/invoke.js"),
  "openai-chat": () => import("./openai/invoke.js"),
  "openai-responses": () => import("./openai/invoke.js"),
  gemini: () => import("./gemini/invoke.js"),
};

/** Each resend follows a change to the request, so this is only a backstop. */
const MAX_RESENDS = 12;
/** A window below this holds little more than the prompt and one file. */
const SMALL_WINDOW = 16_000;
const CANNOT_USE_TOOLS =
  "has a chat template without tools, so it could only pretend to read or change anything. Give llama-server one " +
  "that has them (--chat-template-file), or use another model.";

/**
 * One model at one endpoint. It learns the server's limits and unsupported fields from errors, and immediately resends
 * a request that it can correct. Conversations share what is learned about the server, and nothing else.
 */
export class ProviderGateway implements ModelGateway {
  card: ModelCard;
  readonly origin: string;
  #compat: Compat | undefined;
  #learned: Compat = {};
  #discovery: Promise<void> | undefined;
  #dropsTools = false;
  readonly #notices: string[] = [];
  readonly #encoders = new WeakMap<object, RequestEncoder>();

  constructor(
    card: ModelCard,
    private readonly route: ProviderRow,
    private readonly connect: Connect,
    private readonly store?: LearnedCompat,
    private readonly loadFetch?: () => Promise<Fetch>,
  ) {
    this.card = route.windowRemedy ? { ...card, windowRemedy: route.windowRemedy } : card;
    // The origin is stored with the conversation, so it leaves out a password or query in the URL.
    const endpoint = route.baseUrl.replace(/(?<=\/\/)[^/]*@|\/*(\?.*)?$/g, "");
    this.origin = `${modelName(card)} ${route.protocol} ${endpoint}`;
  }

  get addsToolsInPlace(): boolean {
    return this.route.protocol === "openai-responses" && this.#currentCompat().additionalTools === true;
  }

  readonly discoverLimits = async (signal: AbortSignal): Promise<void> => {
    const { selfHosted, cloud, protocol, compat } = this.route;
    if (!selfHosted || cloud || protocol === "gemini") return;
    if (!isGuessed(this.card, "contextWindow") && !compat?.truncates) return;
    this.#discovery ??= this.#askServer(signal).catch(() => {});
    await this.#discovery;
    if (signal.aborted) this.#discovery = undefined;
  };

  readonly prepare = (): void => {
    // Loading blocks, so it lets the caller start what it waits for. The request itself reports a failure to load.
    setImmediate(() => Promise.allSettled([this.loadFetch?.(), PROTOCOLS[this.route.protocol]()]));
  };

  readonly invoke: ModelGateway["invoke"] = async (request, onDelta, signal) => {
    try {
      const connection = await this.connect(signal);
      signal.throwIfAborted();
      if (!connection.ok) return connection;
      await this.#announce(onDelta);
      if (this.#dropsTools && request.tools.length > 0)
        return fatal(`${modelName(this.card)} ${CANNOT_USE_TOOLS}`, { code: "drop_tools" });
      const { sender = {} } = request;
      const encoder = this.#encoders.get(sender) ?? new RequestEncoder();
      this.#encoders.set(sender, encoder);
      const reply = await this.#send({ ...connection.value, route: this.route, encoder, request, onDelta, signal });
      await this.#announce(onDelta);
      return reply;
    } catch (thrown) {
      return fail({ kind: signal.aborted ? "aborted" : "fatal", message: messageOf(thrown) });
    }
  };

  async #send(call: Omit<CallContext, "card" | "compat">): Promise<Result<ModelReply, ModelFailure>> {
    const { invoke } = await PROTOCOLS[this.route.protocol]();
    let { request } = call;
    let compat = this.#currentCompat();
    let changes: Compat | undefined;
    for (let resends = 0; ; resends++) {
      const reply = await invoke({ ...call, card: this.card, compat, request });
      if (reply.ok && changes) await this.#remember(changes, request);
      if (reply.ok) return this.#unlessTruncated(reply, request);

      const { refused, ...failure } = reply.error;
      if (!refused || resends === MAX_RESENDS || failure.retryAfterMs !== undefined) return fail(failure);
      const { words, request: body } = refused;
      const [isFatal, isTransient] = [failure.kind === "fatal", failure.kind === "transient"];
      const maxTokens =
        (failure.kind === "overflow" && this.#learnWindow(words, request)) ||
        (isFatal && this.#learnOutputLimit(words, request));
      // Servers report a chat template's error as a 5xx, so a transient failure may be correctable too.
      const change = !maxTokens && (isFatal || isTransient) && compatAfter(words, body, compat, isTransient);
      if (!maxTokens && !change) return fail(failure);
      if (maxTokens) request = { ...request, maxTokens };
      if (change) [compat, changes] = [mergeCompat(compat, change), mergeCompat(changes ?? {}, change)];
    }
  }

  #currentCompat(): Compat {
    if (!this.#compat) {
      this.#learned = this.store?.get(this.origin) ?? {};
      this.#compat = mergeCompat(this.route.compat ?? {}, this.#learned);
    }
    return this.#compat;
  }

  /** Saves changes that led to a reply. A refused effort isn't persisted, since another level may be accepted. */
  async #remember(changes: Compat, { effort }: ModelRequest): Promise<void> {
    const { omit = [] } = changes;
    if (effort && omit.some(isEffortField)) {
      this.#notices.push(`${modelName(this.card)} refused the effort "${effort}", so it runs at its own.`);
    }
    if (omit.includes("store"))
      this.#notices.push(`${this.route.name} refused "store": false, so it may keep requests.`);
    this.#compat = mergeCompat(this.#currentCompat(), changes);
    this.#learned = mergeCompat(this.#learned, { ...changes, omit: omit.filter((field) => !isEffortField(field)) });
    await this.store?.set(this.origin, this.#learned);
  }

  /** Gives a lower output limit, if the prompt fits the window that a refusal names. */
  #learnWindow(refusal: string, request: ModelRequest): number | undefined {
    const { contextWindow, inputTokens } = limitsIn(refusal);
    if (!contextWindow) return undefined;
    this.#setWindow(contextWindow);
    let room = inputTokens ? contextWindow - inputTokens : roomForReply(contextWindow, estimatePrompt(request));
    // If the error blames the output limit although our estimate says that it fits, halve the limit.
    if (room >= request.maxTokens && NAMES_OUTPUT_LIMIT.test(refusal)) room = request.maxTokens >> 1;
    return room >= MIN_OUTPUT_TOKENS && room < request.maxTokens ? room : undefined;
  }

  #learnOutputLimit(refusal: string, { maxTokens }: ModelRequest): number | undefined {
    const limit = outputLimitIn(refusal, maxTokens);
    if (limit) this.card = withStated(this.card, "maxOutputTokens", limit);
    return limit;
  }

  /** Turns a reply into an overflow failure if the server silently truncated the prompt. */
  #unlessTruncated(reply: { ok: true; value: ModelReply }, request: ModelRequest): Result<ModelReply, ModelFailure> {
    const { usage } = reply.value;
    const window = usage && this.route.selfHosted && truncatingWindow(request, usage, this.#currentCompat());
    if (!window) return reply;
    this.#setWindow(window);
    const counts = `${formatTokens(promptTokens(usage))} of about ${formatTokens(estimatePrompt(request))} tokens`;
    return fail({ kind: "overflow", message: `${this.route.name} read only ${counts}, and dropped the rest`, usage });
  }

  async #askServer(signal: AbortSignal): Promise<void> {
    const [connection, { askWindow }] = await Promise.all([this.connect(signal), import("./server-limits.js")]);
    if (!connection.ok) return;
    const { access, fetch } = connection.value;
    const found = await askWindow(this.card.id, this.route, access, fetch, signal);
    if (found) this.#setWindow(found.contextWindow, found.windowRemedy);
    this.#dropsTools = found?.dropsTools ?? false;
  }

  /** A window reported by the server replaces a guessed one, but can only lower a stated one. */
  #setWindow(contextWindow: number, windowRemedy = this.card.windowRemedy): void {
    if (contextWindow >= this.card.contextWindow && !isGuessed(this.card, "contextWindow")) return;
    this.card = { ...withStated(this.card, "contextWindow", contextWindow), windowRemedy };
    if (contextWindow >= SMALL_WINDOW || !windowRemedy) return;
    this.#notices.push(`${modelName(this.card)} has a window of only ${contextWindow} tokens. ${windowRemedy}.`);
  }

  async #announce(onDelta: DeltaListener): Promise<void> {
    for (const text of this.#notices.splice(0)) await onDelta({ kind: "notice", text });
  }
}

function withStated(card: ModelCard, trait: "contextWindow" | "maxOutputTokens", tokens: number): ModelCard {
  return { ...card, [trait]: tokens, guessed: card.guessed?.filter((other) => other !== trait) };
}

/** Our own count of a request's prompt. */
function estimatePrompt(request: ModelRequest): number {
  return overheadTokens(request) + estimateTokens(request.messages);
}

/** The window that the server truncated the prompt to, if it counted fewer tokens than the prompt must have. */
function truncatingWindow(request: ModelRequest, usage: Usage, { truncates }: Compat): number | undefined {
  const counted = promptTokens(usage);
  const nearestPower = 2 ** Math.round(Math.log2(counted));
  const fillsWindow = Math.abs(counted - nearestPower) <= nearestPower / 100;
  if (counted < MIN_WINDOW || !(truncates || fillsWindow)) return undefined;
  if (counted * 5 > estimatePrompt(request) * CHARS_PER_TOKEN) return undefined;
  const texts = [request.system, ...request.messages.flatMap(textsOf)];
  const atLeast = texts.reduce((sum, text) => sum + (text.match(WORD_PART)?.length ?? 0), 0);
  return counted < atLeast * 0.8 ? 2 ** Math.ceil(Math.log2(counted)) : undefined;
}

/** Thinking is left out, because chat templates drop earlier turns' thinking. */
function textsOf({ blocks }: Message): string[] {
  return blocks.flatMap((block) => {
    if (block.kind === "tool_call") return JSON.stringify(block.input);
    if (block.kind === "tool_result") return block.output;
    return block.kind === "text" ? block.text : [];
  });
}
