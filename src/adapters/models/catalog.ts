import type { Effort, ModelCard, Price, Rates } from "../../ports/model.js";

// Limits and list prices as of 2027-01-01. Settings add to them and override them.

export type Traits = Omit<ModelCard, "provider" | "id">;

const TO_HIGH: readonly Effort[] = ["low", "medium", "high"];
const TO_XHIGH: readonly Effort[] = [...TO_HIGH, "xhigh"];
const TO_MAX: readonly Effort[] = [...TO_XHIGH, "max"];
const FROM_NONE: readonly Effort[] = ["none", ...TO_MAX];

function rates(input: number, output: number, cacheRead?: number, cacheWrite?: number): Rates {
  return { input, output, ...(cacheRead && { cacheRead }), ...(cacheWrite && { cacheWrite }) };
}

function tiered(below: Rates, inputTokens: number, above: Rates): Price {
  return { ...below, above: { ...above, inputTokens } };
}

function adaptive(price: Price): Traits {
  return { contextWindow: 1_000_000, maxOutputTokens: 128_000, thinking: "adaptive", efforts: TO_MAX, price };
}

function claude(price: Price): Traits {
  return { ...adaptive(price), cache: { lifetimeSecs: 300, isRenewable: true } };
}

/** The default window stops at the higher price tier. The settings can widen it. */
function gpt(below: Rates, efforts = TO_MAX): Traits {
  const { input, output, cacheRead = 0, cacheWrite = 0 } = below;
  const price = tiered(below, 272_000, rates(input * 2, output * 1.5, cacheRead * 2, cacheWrite * 2));
  // The models that charge for a write are the ones with a stated lifetime.
  const cache = cacheWrite > 0 && { cache: { lifetimeSecs: 1800 } };
  return { contextWindow: 272_000, maxOutputTokens: 128_000, thinking: "effort", efforts, price, ...cache };
}

function gemini(price: Price, efforts = TO_HIGH): Traits {
  return { contextWindow: 1_048_576, maxOutputTokens: 65_536, thinking: "effort", efforts, price };
}

function kimi(price: Price): Traits {
  const efforts: readonly Effort[] = ["low", "high", "max"];
  return { contextWindow: 1_048_576, maxOutputTokens: 32_768, thinking: "effort", efforts, price };
}

function grok(below: Rates): Traits {
  const { input, output, cacheRead = 0 } = below;
  const price = tiered(below, 200_000, rates(input * 2, output * 2, cacheRead * 2));
  return { contextWindow: 500_000, maxOutputTokens: 128_000, thinking: "effort", efforts: TO_XHIGH, price };
}

function reasoner(contextWindow: number, maxOutputTokens: number, price: Price, efforts = TO_HIGH): Traits {
  return { contextWindow, maxOutputTokens, thinking: "effort", efforts, price };
}

const SONNET = claude(rates(2, 10, 0.1, 2.5));
const OPUS = claude(rates(4, 20, 0.2, 5));
const OLDER_OPUS = claude(rates(5, 25, 0.5, 6.25));
const HAIKU_4_5: Traits = {
  contextWindow: 200_000,
  maxOutputTokens: 64_000,
  thinking: "budget",
  price: rates(1, 5, 0.1, 1.25),
  // A request for one token has no room for a thinking budget, and without that it would miss.
  cache: { lifetimeSecs: 300 },
};
const SOL = gpt(rates(2, 10, 0.1, 2.5));

const GPT = {
  "gpt-6.2-sol": SOL,
  "gpt-6.3-astra": gpt(rates(8, 40, 0.4, 10)),
  "gpt-6-luna": gpt(rates(0.1, 0.5, 0.01, 0.125), FROM_NONE),
};

const GEMINI = {
  "gemini-4-neon": gemini(rates(3, 15, 0.15), TO_XHIGH),
  "gemini-4-hydrogen": gemini(rates(1.5, 7.5, 0.075), TO_XHIGH),
  "gemini-4-argon": { ...gemini(rates(4, 20, 0.2)), maxOutputTokens: 32_768 },
  "gemini-3.8-flash": gemini(rates(1.5, 7.5, 0.15)),
};

/** Where two providers serve one id, the bare id means the first. */
const MODELS: Readonly<Record<string, Readonly<Record<string, Traits>>>> = {
  anthropic: {
    "claude-sonnet-5-6": { ...SONNET, aliases: ["sonnet", "claude-sonnet-4", "claude-sonnet-4-20250514"] },
    "claude-opus-5-6": { ...OPUS, aliases: ["opus"] },
    "claude-haiku-5-5": {
      ...claude(tiered(rates(0.1, 0.5, 0.01, 0.125), 100_000, rates(0.5, 2.5, 0.05, 0.625))),
      aliases: ["haiku"],
    },
    "claude-fable-5-2": { ...claude(rates(8, 40, 0.2, 10)), aliases: ["fable"] },
    "claude-sonnet-5-5": SONNET,
    "claude-opus-5-5": OPUS,
    "claude-sonnet-5": claude(rates(2, 10, 0.2, 2.5)),
    "claude-fable-5-1": claude(rates(10, 50, 0.25, 12.5)),
    "claude-opus-5": OLDER_OPUS,
    "claude-opus-4-8": OLDER_OPUS,
    "claude-opus-4-7": OLDER_OPUS,
    "claude-opus-4-6": { ...OLDER_OPUS, efforts: [...TO_HIGH, "max"] },
    "claude-sonnet-4-6": { ...claude(rates(3, 15, 0.3, 3.75)), efforts: [...TO_HIGH, "max"] },
    "claude-haiku-4-5": HAIKU_4_5,
    "claude-haiku-4-5-20251001": HAIKU_4_5,
  },
  openai: {
    ...GPT,
    "gpt-6.1-terra": gpt(rates(1, 5, 0.05, 1.25), FROM_NONE),
    "gpt-5.5": gpt(rates(5, 30, 0.5), ["none", ...TO_XHIGH]),
    "gpt-4.1": { contextWindow: 1_047_576, maxOutputTokens: 32_768, price: rates(2, 8, 0.5) },
    "gpt-4o": { contextWindow: 128_000, maxOutputTokens: 16_384, price: rates(2.5, 10, 1.25) },
    "gpt-4o-mini": { contextWindow: 128_000, maxOutputTokens: 16_384, price: rates(0.15, 0.6, 0.075) },
  },
  google: { ...GEMINI, "gemini-3.1-pro-preview": gemini(tiered(rates(2, 12, 0.2), 200_000, rates(4, 18, 0.4))) },
  "google-vertex": { ...GEMINI, "claude-sonnet-5-6": SONNET, "claude-opus-5-6": OPUS },
  amazon: {
    "anthropic.claude-sonnet-5-5": claude(rates(2.2, 11, 0.11, 2.75)),
    "anthropic.claude-opus-5-5": claude(rates(4.4, 22, 0.22, 5.5)),
    "global.anthropic.claude-sonnet-5-6": SONNET,
    "openai.gpt-6.2-sol": gpt(rates(2.2, 11, 0.11, 2.75), TO_XHIGH),
  },
  azure: GPT,
  nvidia: {
    "nvidia/nemotron-3-ultra-550b-a55b": { contextWindow: 1_000_000, maxOutputTokens: 65_536, vision: false },
    "moonshotai/kimi-k3.1-pro": { contextWindow: 1_048_576, maxOutputTokens: 65_536 },
  },
  kimi: {
    "kimi-k3.1-pro": kimi(rates(2, 10, 0.2)),
    "kimi-k3": kimi(rates(3, 15, 0.3)),
    "k3.1-pro": kimi(rates(2, 10, 0.2)),
    "kimi-for-coding": kimi(rates(0.95, 4, 0.19)),
  },
  minimax: {
    "MiniMax-M4": adaptive(rates(0.8, 3.1, 0.05)),
    "MiniMax-M3.1-Flash": adaptive(rates(0.15, 0.6, 0.015)),
  },
  openrouter: {
    "anthropic/claude-sonnet-5.6": SONNET,
    "anthropic/claude-opus-5.6": OPUS,
    "openai/gpt-6.2-sol": SOL,
  },
  deepseek: {
    "deepseek-v4-pro": { ...reasoner(1_000_000, 384_000, rates(1.32, 3.96, 0.044), ["high", "max"]), vision: false },
    "deepseek-flash": reasoner(1_000_000, 384_000, rates(0.3, 1.2, 0.006), ["low", "high", "max"]),
  },
  xai: { "grok-4.7": grok(rates(2, 6, 0.5)), "grok-4.6": grok(rates(2, 6, 0.5)) },
  groq: {
    "openai/gpt-oss-120b": { ...reasoner(131_072, 65_536, rates(0.33, 0.71, 0.17)), vision: false },
    "openai/gpt-oss-20b": { ...reasoner(131_072, 65_536, rates(0.17, 0.36, 0.09)), vision: false },
    "qwen/qwen3.8-27b": reasoner(131_072, 16_384, rates(0.8, 4), ["none", ...TO_HIGH]),
  },
  mistral: {
    "mistral-large-4": reasoner(1_048_576, 262_144, rates(0.7, 2.1, 0.07)),
    "mistral-5-flash": reasoner(1_048_576, 256_000, rates(0.21, 0.6, 0.025), ["low", "high", "max"]),
    "codestral-2508": { contextWindow: 256_000, maxOutputTokens: 8192, vision: false, price: rates(0.3, 0.9, 0.03) },
  },
};

export const CATALOG: readonly ModelCard[] = Object.entries(MODELS).flatMap(([provider, models]) =>
  Object.entries(models).map(([id, traits]) => ({ provider, id, ...traits, ...editToolOf(id) })),
);

/** OpenAI has trained its models on `apply_patch` since GPT-4.1. */
export function editToolOf(id: string): Pick<ModelCard, "editTool"> {
  return /(?<![a-z])(gpt-?(4\.1|[5-9]|1\d|oss)|codex)/i.test(id) ? { editTool: "apply_patch" } : {};
}
