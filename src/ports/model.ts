import type { AssistantBlock, ImageBlock, Message, Usage } from "./message.js";
import type { Remedy } from "./remedy.js";
import type { Result } from "./result.js";
import type { ToolDescriptor } from "./tool.js";

export type Effort = (typeof EFFORTS)[number];
/** From the least reasoning to the most. */
export const EFFORTS = ["none", "low", "medium", "high", "xhigh", "max"] as const;

/** US dollars per million tokens. A missing cache rate is the input rate. */
export interface Rates {
  readonly input: number;
  readonly output: number;
  readonly cacheRead?: number;
  readonly cacheWrite?: number;
}

export interface Price extends Rates {
  /** Rates for the whole request once its input, cached or not, exceeds `inputTokens`. */
  readonly above?: Rates & { readonly inputTokens: number };
}

/** What is published about a provider's prompt cache. */
export interface CacheRules {
  /** How long an entry lasts after it was last used. */
  readonly lifetimeSecs: number;
  /** Set if a request for one token renews an entry, at the price of reading it. */
  readonly isRenewable?: boolean;
}

export interface ModelCard {
  readonly provider: string;
  /** The id that the provider is sent. `provider/id` names the card everywhere else. */
  readonly id: string;
  readonly aliases?: readonly string[];
  readonly contextWindow: number;
  readonly maxOutputTokens: number;
  readonly price?: Price;
  readonly cache?: CacheRules;
  readonly thinking?: "adaptive" | "budget" | "effort";
  readonly efforts?: readonly Effort[];
  /** False for a model that refuses images. */
  readonly vision?: boolean;
  /** The tool that the model edits files with. By default `edit_file`, which comes with `write_file`. */
  readonly editTool?: "edit_file" | "apply_patch";
  /** The traits whose values are guesses. A value from the user or from the server replaces the guess. */
  readonly guessed?: readonly GuessedTrait[];
  /** How the user can widen the window, where that is a setting of the server. */
  readonly windowRemedy?: string;
}

export type GuessedTrait = "contextWindow" | "maxOutputTokens" | "thinking";

/**
 * Valid for every provider: each call is answered by the tool message after it, and no block is blank or ill-formed.
 * `thinking` blocks and `native` data are this gateway's own, and a call's id is its own or portable.
 */
export interface ModelRequest {
  readonly system: string;
  readonly tools: readonly ToolDescriptor[];
  readonly messages: readonly Message[];
  readonly maxTokens: number;
  readonly effort?: Effort;
  /** Stable over a conversation, for cache affinity. */
  readonly sessionId: string;
  /** Takes its place for conversations that begin alike, as teammates' do. */
  readonly cacheGroup?: string;
  /** No later request will extend this one, so it isn't worth paying to cache. */
  readonly oneOff?: boolean;
  /** Identifies one conversation, whose requests never overlap. A gateway may use it as a key for cached work. */
  readonly sender?: object;
}

/** `activity` is any other sign of life, such as a ping. */
export type ModelDelta =
  | { readonly kind: "text" | "thinking"; readonly text: string }
  /** A piece of a call's arguments. */
  | { readonly kind: "tool_call"; readonly name: string; readonly text: string }
  /** Something that the user should know about the model or its server. It is no part of the reply. */
  | { readonly kind: "notice"; readonly text: string }
  | { readonly kind: "activity" };

/** A gateway awaits what this returns, which is how a slow reader slows the stream. */
export type DeltaListener = (delta: ModelDelta) => void | Promise<void>;

export interface ModelReply {
  /** A call that came without an id has the id `""`; the agent mints one. */
  readonly blocks: readonly AssistantBlock[];
  /** `length`: cut off by the output limit. `pause`: send the history back to let the model go on. */
  readonly stop: "end" | "length" | "pause";
  readonly usage?: Usage;
  /** The model that answered, as the provider names it. A router or an alias may make it differ from the card's. */
  readonly model?: string;
}

/** What is known of a provider's answer to a request that failed. */
export interface ProviderAnswer {
  /** The HTTP status. */
  readonly status?: number;
  /** The provider's id for the request, which its support asks for. */
  readonly requestId?: string;
  /** The failure underneath, in its own words: the provider's, the network's or a store's. */
  readonly cause?: { readonly code?: string; readonly message: string };
}

export interface ModelFailure extends ProviderAnswer {
  /**
   * - `transient`: worth another try (rate limit, overload, network, a stream without its last event)
   * - `overflow`: the prompt exceeds the context window
   * - `too_large`: the body exceeds a byte limit
   * - `media`: an image was refused
   * - `stale_thinking`: replayed thinking was refused
   * - `fatal`: no retry can help (authentication, quota, refusal, a bad request)
   * - `aborted`: the signal fired
   */
  readonly kind: "transient" | "overflow" | "too_large" | "media" | "stale_thinking" | "fatal" | "aborted";
  /** Narrows `fatal`. `refusal`: the model declined to answer. `auth`: the provider refused the credential. */
  readonly code?: "refusal" | "auth";
  readonly message: string;
  /** What would help. `message` gives only the cause. */
  readonly remedy?: Remedy;
  readonly retryAfterMs?: number;
  /** For `media`: the images that were refused, where the provider says which. */
  readonly images?: readonly ImageBlock[];
  /** What the failed attempt was billed, where that is known. */
  readonly usage?: Usage;
}

/** One model at one endpoint. It never waits to retry, has no time limit of its own, and never throws. */
export interface ModelGateway {
  /** Read it when you need it: a gateway replaces it as it learns the server's limits. */
  readonly card: ModelCard;
  /** Names provider, endpoint and model. Thinking is replayed only to the origin that wrote it. */
  readonly origin: string;
  /** Whether its cache and the model's thinking outlast a message with `addsTools`. */
  readonly addsToolsInPlace?: boolean;
  /** Asks the server for the limits that the card only guesses. It is cheap after the first call. */
  discoverLimits?(signal: AbortSignal): Promise<void>;
  /** Says that a request is coming, so that its code can load while the caller waits for something else. */
  prepare?(): void;
  invoke(request: ModelRequest, onDelta: DeltaListener, signal: AbortSignal): Promise<Result<ModelReply, ModelFailure>>;
}

export interface ModelDirectory {
  cards(): readonly ModelCard[];
  /** Takes a catalog id, an alias or `provider/id`. The failure names near matches. */
  find(id: string): Result<ModelCard>;
  /** Whether the provider has a credential now, or needs none. Uses no network. */
  isUsable(provider: string): Promise<boolean>;
  /** Cheap: the SDK and the credential load on the first request. */
  open(card: ModelCard): ModelGateway;
}

export interface Limits {
  /** Steps in one run. By default 200. */
  readonly maxIterations?: number;
  /** Output tokens in one reply. By default the model's own limit, within the window and the cost cap. */
  readonly maxTokens?: number;
  readonly effort?: Effort;
}
