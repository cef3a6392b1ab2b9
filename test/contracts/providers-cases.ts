import { expect } from "vitest";
import { serviceAccountFile } from "../adapters/models/harness.js";

const KEY = "dummy-key-0123456789";
const BEARER = { authorization: `Bearer ${KEY}` };
const VERTEX = "https://aiplatform.googleapis.com/v1/projects/p1/locations/global/publishers";
const AWS_KEYS = { AWS_REGION: "eu-west-1", AWS_ACCESS_KEY_ID: "AKIDTEST", AWS_SECRET_ACCESS_KEY: KEY };

const signedFor = (service) => ({
  authorization: expect.stringMatching(`^AWS4-HMAC-SHA256 Credential=AKIDTEST/\\d{8}/eu-west-1/${service}/`),
});
const vertexEnv = () => ({ GOOGLE_APPLICATION_CREDENTIALS: serviceAccountFile() });
const custom = (protocol) => ({ mine: { protocol, baseUrl: "https://llm.example.com/api/", apiKeyEnv: "MY_KEY" } });

const MESSAGES = { max_tokens: 4000, thinking: { type: "adaptive", display: "summarized" } };
const RESPONSES = { max_output_tokens: 4000, store: false, prompt_cache_key: "s1", reasoning: { summary: "auto" } };
const CHAT = { max_tokens: 4000, stream_options: { include_usage: true } };
const GEMINI = { generationConfig: { maxOutputTokens: 4000, thinkingConfig: { includeThoughts: true } } };

/** For each route: what the user sets, and the URL, credentials, other headers and fields that must be sent. */
export const CASES = [
  {
    name: "anthropic/claude-sonnet-5-6",
    env: { ANTHROPIC_API_KEY: KEY },
    url: "https://api.anthropic.com/v1/messages",
    auth: BEARER,
    headers: { "anthropic-version": "2026-10-21" },
    body: MESSAGES,
  },
  {
    name: "openai/gpt-4o",
    env: { OPENAI_API_KEY: KEY },
    url: "https://api.openai.com/v1/chat/completions",
    auth: BEARER,
    body: { max_completion_tokens: 4000, prompt_cache_key: "s1" },
  },
  {
    name: "openai/gpt-6.2-sol",
    env: { OPENAI_API_KEY: KEY },
    url: "https://api.openai.com/v1/responses",
    auth: BEARER,
    body: RESPONSES,
  },
  {
    name: "google/gemini-4-neon",
    env: { GEMINI_API_KEY: " ", GOOGLE_API_KEY: KEY },
    url: "https://generativelanguage.googleapis.com/v1beta/models/gemini-4-neon:streamGenerateContent?alt=sse",
    auth: { "x-goog-api-key": KEY },
    body: GEMINI,
  },
  {
    name: "google-vertex/gemini-4-neon",
    env: vertexEnv,
    url: `${VERTEX}/google/models/gemini-4-neon:streamGenerateContent?alt=sse`,
    auth: { authorization: "Bearer google-token" },
    body: GEMINI,
  },
  {
    name: "google-vertex/claude-sonnet-5-6",
    env: vertexEnv,
    url: `${VERTEX}/anthropic/models/claude-sonnet-5-6:streamRawPredict`,
    auth: { authorization: "Bearer google-token" },
    body: { anthropic_version: "vertex-2023-10-16" },
  },
  {
    name: "amazon/anthropic.claude-sonnet-5-5",
    env: { ...AWS_KEYS, AWS_SECRET_ACCESS_KEY: "other", AWS_BEARER_TOKEN_BEDROCK: KEY },
    url: "https://bedrock-mantle.eu-west-1.api.aws/anthropic/v1/messages",
    auth: BEARER,
    body: MESSAGES,
  },
  {
    name: "amazon/global.anthropic.claude-sonnet-5-6",
    env: AWS_KEYS,
    url: "https://bedrock-runtime.eu-west-1.amazonaws.com/anthropic/v1/messages",
    auth: signedFor("bedrock"),
    body: MESSAGES,
  },
  {
    name: "amazon/global.anthropic.claude-sonnet-5-6",
    env: { ...AWS_KEYS, AWS_BEARER_TOKEN_BEDROCK: KEY },
    url: "https://bedrock-runtime.eu-west-1.amazonaws.com/anthropic/v1/messages",
    auth: { "x-api-key": KEY },
    body: MESSAGES,
  },
  {
    name: "amazon/openai.gpt-6.2-sol",
    env: AWS_KEYS,
    url: "https://bedrock-mantle.eu-west-1.api.aws/openai/v1/responses",
    auth: signedFor("bedrock-mantle"),
    body: RESPONSES,
  },
  {
    name: "azure/gpt-6.2-sol",
    env: { AZURE_API_KEY: KEY, AZURE_OPENAI_ENDPOINT: "https://mine.openai.azure.com/" },
    url: "https://mine.openai.azure.com/openai/v1/responses",
    auth: BEARER,
    body: RESPONSES,
  },
  {
    name: "nvidia/moonshotai/kimi-k3.1-pro",
    env: { NVIDIA_API_KEY: KEY },
    url: "https://integrate.api.nvidia.com/v1/chat/completions",
    auth: BEARER,
    headers: { "nvcf-poll-seconds": "3600" },
    body: { ...CHAT, model: "moonshotai/kimi-k3.1-pro" },
  },
  {
    name: "kimi/kimi-k3.1-pro",
    env: { MOONSHOT_API_KEY: KEY, KIMI_API_KEY: "other" },
    url: "https://api.moonshot.ai/v1/chat/completions",
    auth: BEARER,
    body: CHAT,
  },
  {
    name: "kimi/k3.1-pro",
    env: { MOONSHOT_API_KEY: "other", KIMI_API_KEY: KEY },
    url: "https://api.kimi.com/coding/v1/chat/completions",
    auth: BEARER,
    body: CHAT,
  },
  {
    name: "minimax/MiniMax-M4",
    env: { MINIMAX_API_KEY: KEY, ANTHROPIC_API_KEY: "other" },
    url: "https://api.minimax.io/anthropic/v1/messages",
    auth: { "x-api-key": KEY },
    headers: { "anthropic-version": "2023-06-01" },
    body: MESSAGES,
  },
  {
    name: "openrouter/anthropic/claude-sonnet-5.6",
    env: { OPENROUTER_API_KEY: KEY },
    url: "https://openrouter.ai/api/v1/chat/completions",
    auth: BEARER,
    body: { ...CHAT, session_id: "s1", cache_control: { type: "ephemeral" } },
  },
  {
    name: "amazon/us.openai.gpt-6.2-sol",
    env: AWS_KEYS,
    url: "https://bedrock-runtime.eu-west-1.amazonaws.com/openai/v1/responses",
    auth: signedFor("bedrock"),
    body: RESPONSES,
  },
  {
    name: "deepseek/deepseek-flash",
    env: { DEEPSEEK_API_KEY: KEY },
    url: "https://api.deepseek.com/chat/completions",
    auth: BEARER,
    body: CHAT,
  },
  {
    name: "xai/grok-4.7",
    env: { XAI_API_KEY: KEY },
    url: "https://api.x.ai/v1/responses",
    auth: BEARER,
    body: RESPONSES,
  },
  {
    name: "groq/qwen/qwen3.8-27b",
    env: { GROQ_API_KEY: KEY },
    url: "https://api.groq.com/openai/v1/chat/completions",
    auth: BEARER,
    body: { max_completion_tokens: 4000 },
  },
  {
    name: "mistral/mistral-large-4",
    alternates: true,
    env: { MISTRAL_API_KEY: KEY },
    url: "https://api.mistral.ai/v1/chat/completions",
    auth: BEARER,
    body: { max_tokens: 4000 },
  },
  { name: "lmstudio/qwen3-8b", env: {}, url: "http://localhost:1234/v1/chat/completions", auth: {}, body: CHAT },
  {
    name: "ollama/qwen3:8b",
    env: { OPENAI_API_KEY: "other" },
    url: "http://localhost:11434/v1/chat/completions",
    auth: {},
    body: { ...CHAT, model: "qwen3:8b" },
  },
  {
    name: "mine/chat",
    env: { MY_KEY: KEY },
    providers: custom(undefined),
    url: "https://llm.example.com/api/chat/completions",
    auth: BEARER,
    body: CHAT,
  },
  {
    name: "mine/messages",
    env: { MY_KEY: KEY },
    providers: custom("anthropic"),
    url: "https://llm.example.com/api/v1/messages",
    auth: { "x-api-key": KEY },
    body: { max_tokens: 4000 },
  },
];

export const envOf = ({ env }) => (typeof env === "function" ? env() : env);
