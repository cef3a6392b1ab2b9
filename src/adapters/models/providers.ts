import type { Environment } from "../../ports/io.js";
import type { Compat, Protocol, ProviderSettings, Settings } from "../../ports/settings.js";
import { awsRegion, firstSet, vertexLocation } from "./environment.js";

/** Where a model's requests go, and in which dialect. */
export interface Route {
  readonly protocol: Protocol;
  /** Empty if only the user can know it. */
  readonly baseUrl: string;
  /** The variable that decides the base URL. */
  readonly urlVariable?: string;
  /** Follows the base URL, where one host serves several APIs. */
  readonly path?: string;
  /** The API key is read from the first of these variables that is not empty. */
  readonly keyVariables: readonly string[];
  /** The header that takes the key, where it isn't the protocol's usual one. */
  readonly keyHeader?: string;
  /** Set if the endpoint works without a key. */
  readonly keyless?: boolean;
  /** The cloud whose own sign-in serves when there is no key, and the variables that show it is set up. */
  readonly cloud?: { readonly vendor: "aws" | "google"; readonly variables: readonly string[] };
  readonly headers?: Readonly<Record<string, string>>;
  readonly compat?: Compat;
  /** Set if the user chose the server, so that the vendor's published limits may not hold. */
  readonly selfHosted?: boolean;
  /** How the user can widen a model's window on this server. */
  readonly windowRemedy?: string;
}

export interface ProviderRow extends Route {
  readonly id: string;
  readonly name: string;
  /** The id that the provider is sent. */
  readonly defaultModel?: string;
  /** May be picked when no model was chosen and Anthropic has no credential. */
  readonly fallback: boolean;
  /** Models that take another route than the rest. The first match wins. */
  readonly exceptions?: readonly (Partial<Route> & { readonly models: RegExp })[];
}

/** Secrets in the vendors' own variables that no row reads as a key. */
const OTHER_SECRETS = [
  "ANTHROPIC_AUTH_TOKEN",
  "ANTHROPIC_IDENTITY_TOKEN",
  "OPENAI_ADMIN_KEY",
  "AWS_SECRET_ACCESS_KEY",
  "AWS_SESSION_TOKEN",
];

/** What endpoints that imitate the Messages API are known to accept. */
const CLASSIC_MESSAGES = { keyHeader: "x-api-key", headers: { "anthropic-version": "2023-06-01" } };

const OPENAI: Compat = { maxTokensField: "max_completion_tokens", strictTools: true, freeformTools: true };
const OPENROUTER: Compat = { effortField: "reasoning", cacheKeyField: "session_id" };

export const OLLAMA_REMEDY = "Start Ollama with OLLAMA_CONTEXT_LENGTH=32768 or more";
export const LM_STUDIO_REMEDY = "Load the model in LM Studio with a context length of 32768 or more";

/** The built-in providers in order of preference, then the user's own. `env` decides endpoints and default models. */
export function providerTable(settings: Settings["providers"] = {}, env: Environment = {}): readonly ProviderRow[] {
  const rows = builtIn(env);
  const declared = Object.entries(settings)
    .filter(([id]) => !rows.some((row) => row.id === id))
    .map(([id, own]) => compatible(id, own));
  return [...rows, ...declared].map((row) => adjusted(row, settings[row.id]));
}

export function secretVariables(settings?: Settings["providers"]): readonly string[] {
  const keys = [...providerTable(), ...providerTable(settings)].flatMap((row) => row.keyVariables);
  return [...new Set([...keys, ...OTHER_SECRETS])];
}

export function routeFor(row: ProviderRow, model: string): ProviderRow {
  return { ...row, ...row.exceptions?.find(({ models }) => models.test(model)) };
}

function builtIn(env: Environment): readonly ProviderRow[] {
  const read = (...names: string[]) => firstSet(env, names);
  const region = awsRegion(env);
  // Inference profiles' ids have a geographic prefix, and only the runtime endpoint accepts them.
  const bedrockRuntime = region ? `https://bedrock-runtime.${region}.amazonaws.com` : "";
  const bedrockOpenAi = { protocol: "openai-responses", path: "/openai/v1" } as const;
  const [anthropicUrl, openAiUrl] = [read("ANTHROPIC_BASE_URL"), read("OPENAI_BASE_URL")];
  const kimiForCoding = { baseUrl: "https://api.kimi.com/coding/v1", keyVariables: ["KIMI_API_KEY"] };
  const hasOnlyCodingKey = read("KIMI_API_KEY") && !read("MOONSHOT_API_KEY");
  return [
    {
      id: "anthropic",
      name: "Anthropic",
      protocol: "anthropic",
      compat: { strictTools: true, eagerToolInput: true },
      baseUrl: anthropicUrl ?? "https://api.anthropic.com",
      selfHosted: anthropicUrl !== undefined,
      urlVariable: "ANTHROPIC_BASE_URL",
      keyVariables: ["ANTHROPIC_API_KEY"],
      defaultModel: "claude-sonnet-5-6",
      fallback: true,
    },
    {
      id: "openai",
      name: "OpenAI",
      protocol: "openai-chat",
      compat: { ...OPENAI, ...(!openAiUrl && { cacheKeyField: "prompt_cache_key" }) },
      baseUrl: openAiUrl ?? "https://api.openai.com/v1",
      selfHosted: openAiUrl !== undefined,
      urlVariable: "OPENAI_BASE_URL",
      keyVariables: ["OPENAI_API_KEY"],
      defaultModel: "gpt-6.2-sol",
      fallback: true,
      // Chat Completions refuses tools together with reasoning.
      exceptions: [
        {
          models: /^gpt-(5\.[6-9]|[6-9]|\d\d)/,
          protocol: "openai-responses",
          compat: { ...OPENAI, additionalTools: true },
        },
        { models: /^(gpt-5|o\d|codex)/, protocol: "openai-responses" },
      ],
    },
    {
      id: "google",
      name: "Google Gemini",
      protocol: "gemini",
      compat: { strictTools: true },
      baseUrl: "https://generativelanguage.googleapis.com/v1beta",
      keyVariables: ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
      defaultModel: "gemini-4-neon",
      fallback: true,
    },
    {
      id: "google-vertex",
      name: "Google Vertex",
      protocol: "gemini",
      compat: { strictTools: true },
      baseUrl: `https://${vertexHost(vertexLocation(env))}/v1`,
      keyVariables: [],
      cloud: {
        vendor: "google",
        variables: ["GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_VERTEX_PROJECT", "GOOGLE_CLOUD_PROJECT"],
      },
      defaultModel: "gemini-4-neon",
      fallback: false,
      exceptions: [{ models: /^claude/, protocol: "anthropic", compat: {} }],
    },
    {
      id: "amazon",
      name: "Amazon Bedrock",
      protocol: "anthropic",
      baseUrl: region ? `https://bedrock-mantle.${region}.api.aws` : "",
      urlVariable: "AWS_REGION",
      path: "/anthropic",
      keyVariables: ["AWS_BEARER_TOKEN_BEDROCK"],
      cloud: { vendor: "aws", variables: ["AWS_ACCESS_KEY_ID", "AWS_PROFILE"] },
      defaultModel: "anthropic.claude-sonnet-5-5",
      fallback: false,
      exceptions: [
        { models: /^openai\./, ...bedrockOpenAi },
        { models: /^(arn:.*\/)?[\w-]+\.openai\./, ...bedrockOpenAi, baseUrl: bedrockRuntime },
        { models: /^[\w-]+\.anthropic\.|^arn:/, baseUrl: bedrockRuntime, keyHeader: "x-api-key" },
      ],
    },
    {
      id: "azure",
      name: "Azure OpenAI",
      protocol: "openai-responses",
      compat: OPENAI,
      baseUrl: read("AZURE_OPENAI_ENDPOINT")?.replace(/(\/openai(\/v1)?)?\/*$/, "/openai/v1") ?? "",
      urlVariable: "AZURE_OPENAI_ENDPOINT",
      keyVariables: ["AZURE_OPENAI_API_KEY", "AZURE_API_KEY"],
      defaultModel: "gpt-6.2-sol",
      fallback: false,
    },
    {
      id: "nvidia",
      name: "NVIDIA",
      protocol: "openai-chat",
      baseUrl: "https://integrate.api.nvidia.com/v1",
      keyVariables: ["NVIDIA_API_KEY"],
      // Otherwise a queued request is answered with a ticket to poll.
      headers: { "nvcf-poll-seconds": "3600" },
      defaultModel: "nvidia/nemotron-3-ultra-550b-a55b",
      fallback: true,
    },
    {
      id: "kimi",
      name: "Kimi",
      protocol: "openai-chat",
      compat: { requiresReasoning: true },
      baseUrl: "https://api.moonshot.ai/v1",
      keyVariables: ["MOONSHOT_API_KEY", "KIMI_API_KEY"],
      defaultModel: hasOnlyCodingKey ? "k3.1-pro" : "kimi-k3.1-pro",
      fallback: true,
      // Two services, each with its own key and its own names for the models.
      exceptions: [
        { models: hasOnlyCodingKey ? /./ : /^(k\d|kimi-for-coding)/, ...kimiForCoding },
        { models: /./, keyVariables: ["MOONSHOT_API_KEY"] },
      ],
    },
    {
      id: "minimax",
      name: "MiniMax",
      protocol: "anthropic",
      baseUrl: "https://api.minimax.io/anthropic",
      keyVariables: ["MINIMAX_API_KEY"],
      ...CLASSIC_MESSAGES,
      defaultModel: "MiniMax-M4",
      fallback: true,
    },
    {
      id: "openrouter",
      name: "OpenRouter",
      protocol: "openai-chat",
      compat: OPENROUTER,
      baseUrl: "https://openrouter.ai/api/v1",
      keyVariables: ["OPENROUTER_API_KEY"],
      defaultModel: "anthropic/claude-sonnet-5.6",
      fallback: true,
      exceptions: [{ models: /^anthropic\//, compat: { ...OPENROUTER, cacheControl: true } }],
    },
    {
      id: "deepseek",
      name: "DeepSeek",
      protocol: "openai-chat",
      compat: { requiresReasoning: true },
      baseUrl: "https://api.deepseek.com",
      keyVariables: ["DEEPSEEK_API_KEY"],
      defaultModel: "deepseek-v4-pro",
      fallback: true,
    },
    {
      id: "xai",
      name: "xAI",
      protocol: "openai-responses",
      baseUrl: "https://api.x.ai/v1",
      keyVariables: ["XAI_API_KEY"],
      defaultModel: "grok-4.7",
      fallback: true,
    },
    {
      id: "groq",
      name: "Groq",
      protocol: "openai-chat",
      compat: { maxTokensField: "max_completion_tokens" },
      baseUrl: "https://api.groq.com/openai/v1",
      keyVariables: ["GROQ_API_KEY"],
      defaultModel: "openai/gpt-oss-120b",
      fallback: true,
    },
    {
      id: "mistral",
      name: "Mistral",
      protocol: "openai-chat",
      // It reports usage unasked, and refuses fields that it doesn't know.
      compat: { alternateRoles: true, shortCallIds: true, omit: ["stream_options"] },
      baseUrl: "https://api.mistral.ai/v1",
      keyVariables: ["MISTRAL_API_KEY"],
      defaultModel: "mistral-large-4",
      fallback: true,
    },
    { ...local("ollama", "Ollama", 11434), windowRemedy: OLLAMA_REMEDY },
    { ...local("lmstudio", "LM Studio", 1234), keyVariables: ["LM_API_TOKEN"], windowRemedy: LM_STUDIO_REMEDY },
  ];
}

function local(id: string, name: string, port: number): ProviderRow {
  return { ...compatible(id, {}), name, baseUrl: `http://localhost:${port}/v1`, compat: { truncates: true } };
}

function vertexHost(location: string): string {
  if (location === "global") return "aiplatform.googleapis.com";
  return location.includes("-") ? `${location}-aiplatform.googleapis.com` : `aiplatform.${location}.rep.googleapis.com`;
}

function compatible(id: string, { protocol = "openai-chat", models }: ProviderSettings): ProviderRow {
  return {
    id,
    name: id,
    protocol,
    baseUrl: "",
    keyVariables: [],
    keyless: true,
    selfHosted: true,
    defaultModel: models?.[0]?.id,
    fallback: false,
    ...(protocol === "anthropic" && CLASSIC_MESSAGES),
  };
}

/** Applies the user's provider settings, which hold for all of the provider's models. */
function adjusted(row: ProviderRow, settings: ProviderSettings = {}): ProviderRow {
  const { baseUrl, protocol, apiKeyEnv, headers = {}, compat } = settings;
  const own = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]);
  const overridesFor = (route: Partial<Route>) => ({
    ...(baseUrl && { baseUrl, selfHosted: true }),
    ...(protocol && { protocol }),
    ...(apiKeyEnv && { keyVariables: [apiKeyEnv], keyless: false }),
    headers: { ...row.headers, ...Object.fromEntries(own) },
    compat: { ...(route.compat ?? row.compat), ...compat },
  });
  const exceptions = row.exceptions?.map((exception) => ({ ...exception, ...overridesFor(exception) }));
  return { ...row, ...overridesFor(row), exceptions };
}
