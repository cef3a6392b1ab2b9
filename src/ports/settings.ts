import type { ModelCard } from "./model.js";
import type { PermissionMode, PermissionRules } from "./permission.js";

/** Each holds the one before it. */
export const TOOL_COLLECTIONS = ["read-only", "coding", "all"] as const;
export type ToolCollection = (typeof TOOL_COLLECTIONS)[number];

export type McpServerSettings = {
  readonly id: string;
  readonly timeoutSecs?: number;
  /** Tools that are left out, by the server's own names. */
  readonly disabledTools?: readonly string[];
} & (
  | {
      readonly command: string;
      readonly args?: readonly string[];
      readonly env?: Readonly<Record<string, string>>;
      /** Where it starts. By default the working folder. */
      readonly cwd?: string;
    }
  | { readonly url: string; readonly headers?: Readonly<Record<string, string>> }
);

export interface CompactionSettings {
  /** The share of the context window at which compaction starts. */
  readonly triggerRatio: number;
  /** How many of the latest rounds stay untouched. */
  readonly keepRecent: number;
  /** Whether old tool output is also dropped when that is expected to cost less than keeping it. */
  readonly forCost: boolean;
  /** Whether the provider's cache is renewed for a while during a pause. */
  readonly keepWarm: boolean;
}

export interface SandboxSettings {
  readonly read?: readonly string[];
  readonly write?: readonly string[];
  /** Paths to hide, besides the usual credential stores. */
  readonly hide?: readonly string[];
  /** True opens the network, and false closes it. By default it goes by host. */
  readonly network?: boolean;
  /** Hosts that commands reach unasked. `*.example.com` stands for its subdomains. */
  readonly hosts?: readonly string[];
  /** The loopback ports that a team's tasks reach. By default, those of the usual databases. */
  readonly ports?: readonly number[];
  /** Provider secrets that commands inherit all the same. */
  readonly passEnv?: readonly string[];
}

export type Protocol = "anthropic" | "openai-chat" | "openai-responses" | "gemini";

/** How an endpoint departs from its protocol's plainest form. Most of it is also learned from refusals. */
export interface Compat {
  /** Chat Completions: where the output limit goes. By default `max_tokens`. */
  readonly maxTokensField?: "max_tokens" | "max_completion_tokens";
  /** Chat Completions: where the effort goes. By default `reasoning_effort`. */
  readonly effortField?: "reasoning_effort" | "reasoning";
  /** Chat Completions: the field that takes the conversation's id, for cache affinity. */
  readonly cacheKeyField?: "prompt_cache_key" | "session_id";
  /** Chat Completions: the model caches only when `cache_control` asks it to. */
  readonly cacheControl?: boolean;
  /** Chat Completions: every assistant message needs `reasoning_content`. */
  readonly requiresReasoning?: boolean;
  /** Chat Completions: the user's and the assistant's messages must alternate. */
  readonly alternateRoles?: boolean;
  /** Chat Completions: false if the system prompt must be part of the first user message. */
  readonly systemRole?: boolean;
  /** Chat Completions: a call's id must be nine letters or digits. */
  readonly shortCallIds?: boolean;
  /** The endpoint can hold a model to a tool's schema. */
  readonly strictTools?: boolean;
  /** Responses: a tool can take plain text that follows a grammar. */
  readonly freeformTools?: boolean;
  /** Responses: a tool can be defined in the middle of a conversation. */
  readonly additionalTools?: boolean;
  /** Messages: a call's arguments can stream as they are written. */
  readonly eagerToolInput?: boolean;
  /** The server drops what exceeds its window, and answers as if it hadn't. */
  readonly truncates?: boolean;
  /** Optional fields that are never sent. */
  readonly omit?: readonly string[];
}

/** A cache of what endpoints have refused, by a gateway's `origin`. Losing it costs only a refused request. */
export interface LearnedCompat {
  get(origin: string): Compat;
  set(origin: string, compat: Compat): Promise<void>;
}

/** Adjusts a built-in provider, or declares a compatible endpoint. */
export interface ProviderSettings {
  readonly baseUrl?: string;
  readonly protocol?: Protocol;
  readonly apiKeyEnv?: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly compat?: Compat;
  readonly models?: readonly (Partial<Omit<ModelCard, "provider" | "guessed">> & { readonly id: string })[];
  readonly oauth?: {
    readonly clientId?: string;
    readonly authorizeUrl?: string;
    readonly tokenUrl?: string;
    readonly redirectUri?: string;
    readonly scope?: string;
  };
}

export type HookEvent = "sessionStart" | "promptSubmit" | "beforeTool" | "afterTool" | "turnEnd" | "notify";

export interface HookSettings {
  readonly command: string;
  /** The tools that it applies to; all, if absent. */
  readonly tools?: readonly string[];
  readonly timeoutSecs?: number;
  /** Where it starts, relative to the project. By default the working folder. */
  readonly cwd?: string;
  /** Makes its input, exit code and output mean what they do to Claude Code. */
  readonly format?: "claude";
  /** With that format, Claude Code's pattern for the tool, the kind of start or the kind of notification. */
  readonly matcher?: string;
  /** For a hook on tools, a permission rule that the call must fit. */
  readonly if?: string;
}

export interface WebSearchSettings {
  readonly backend?: "duckduckgo" | "brave" | "tavily" | "searxng";
  readonly url?: string;
  readonly apiKeyEnv?: string;
}

export interface LanguageServerSettings {
  /** A shell command that speaks the Language Server Protocol on its standard streams. */
  readonly command: string;
  /** Each with its dot. */
  readonly extensions: readonly string[];
}

export interface DiagnosticsSettings {
  /** By default true, except for an embedded agent. */
  readonly enabled?: boolean;
  readonly servers?: readonly LanguageServerSettings[];
}

export interface RetrySettings {
  readonly maxAttempts: number;
  /** How long a model may stay silent before the attempt is given up. */
  readonly idleTimeoutSecs: number;
}

export interface ToolSettings {
  readonly collection?: ToolCollection;
}

export interface Settings {
  readonly defaultModel?: string;
  readonly systemPrompt?: string;
  readonly tools?: ToolSettings;
  readonly mcpServers?: readonly McpServerSettings[];
  readonly compaction?: Partial<CompactionSettings>;
  readonly permissions?: PermissionRules & { readonly mode?: PermissionMode };
  readonly sandbox?: SandboxSettings;
  readonly providers?: Readonly<Record<string, ProviderSettings>>;
  /** US dollars. */
  readonly maxCost?: number;
  readonly team?: { readonly maxParallel?: number };
  readonly hooks?: { readonly [Event in HookEvent]?: readonly HookSettings[] };
  readonly diagnostics?: DiagnosticsSettings;
  readonly webSearch?: WebSearchSettings;
  readonly retry?: Partial<RetrySettings>;
}
