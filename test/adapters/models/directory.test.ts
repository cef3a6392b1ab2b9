import { describe, expect, test } from "vitest";
import { createModelDirectory } from "../../../src/adapters/models/directory.js";
import { providerTable, secretVariables } from "../../../src/adapters/models/providers.js";
import { costOf } from "../../../src/domain/conversation/usage.js";
import { ask } from "./harness.js";

const noNetwork = () => Promise.reject(new Error("this test has no network"));
const directory = (options = {}) => createModelDirectory({ env: {}, fetch: noNetwork, ...options });
const nameOf = ({ value }) => `${value.provider}/${value.id}`;

describe("finding a model", () => {
  test.each([
    ["sonnet", "anthropic/claude-sonnet-5-6"],
    ["claude-sonnet-4", "anthropic/claude-sonnet-5-6"],
    ["claude-sonnet-4-20250514", "anthropic/claude-sonnet-5-6"],
    ["claude/claude-opus-5-6", "anthropic/claude-opus-5-6"],
    ["anthropic/claude-sonnet-4", "anthropic/claude-sonnet-4"],
    ["gpt-6.2-sol", "openai/gpt-6.2-sol"],
    ["openai/gpt-6.2-sol", "openai/gpt-6.2-sol"],
    ["openrouter/openai/gpt-6.2-sol", "openrouter/openai/gpt-6.2-sol"],
    ["nvidia/nemotron-3-ultra-550b-a55b", "nvidia/nvidia/nemotron-3-ultra-550b-a55b"],
    ["scripted//tmp/my script.json", "scripted//tmp/my script.json"],
  ])("%s is %s", (name, found) => expect(nameOf(directory().find(name))).toBe(found));

  test("a typo is refused with near matches, and never sent anywhere", () => {
    expect(directory().find("sonet").error).toMatch(/Did you mean sonnet/);
    expect(directory().find("gpt4o").error).toMatch(/Did you mean gpt-4o/);
    expect(directory().find("opnai/gpt-4o").error).toMatch(/unknown provider "opnai".*openai/);
    for (const name of ["", "/", "openai/", "constructor"]) expect(directory().find(name).ok).toBe(false);
  });

  test("a model outside the catalog has no price", () => {
    const card = { provider: "ollama", id: "x", contextWindow: 128_000, maxOutputTokens: 8192 };
    const guessed = ["contextWindow", "maxOutputTokens", "thinking"];
    expect(directory().find("ollama/x").value).toEqual({ ...card, guessed });
  });

  test.each([
    ["amazon/us.anthropic.claude-sonnet-5-6", { maxOutputTokens: 128_000, thinking: "adaptive" }, 2],
    ["google-vertex/claude-haiku-4-5@20251001", { contextWindow: 200_000, thinking: "budget" }, 1],
    ["azure/prod-GPT-6.2-sol", { thinking: "effort", editTool: "apply_patch" }, 2],
    ["openai/gpt-4o-mini-2024-07-18", { maxOutputTokens: 16_384 }, 0.15],
    ["openai/gpt-5.5-pro", { thinking: "effort" }, undefined],
    ["ollama/gpt-oss:20b", { editTool: "apply_patch", maxOutputTokens: 65_536 }, undefined],
  ])("%s takes a known model's traits, and its price only if it is that model", (name, traits, inputPrice) => {
    const card = directory().find(name).value;
    expect(card).toMatchObject(traits);
    expect(card.price?.input).toBe(inputPrice);
  });

  test("settings change single fields, add models and move aliases", () => {
    const providers = {
      openai: { models: [{ id: "gpt-4o", contextWindow: 9000 }] },
      mine: { baseUrl: "http://localhost:1", models: [{ id: "small", aliases: ["haiku"] }] },
    };
    const { find } = directory({ providers });
    expect(find("gpt-4o").value).toMatchObject({ contextWindow: 9000, price: { input: 2.5 } });
    expect(nameOf(find("haiku"))).toBe("mine/small");
  });

  test("every default model and every card is found under its own provider", () => {
    const { cards, find } = directory();
    for (const card of cards()) expect(find(`${card.provider}/${card.id}`).value).toBe(card);
    const rows = [...providerTable(), ...providerTable({}, { KIMI_API_KEY: "k" })].filter((row) => row.defaultModel);
    for (const { id, defaultModel } of rows) expect(cards()).toContain(find(`${id}/${defaultModel}`).value);
  });
});

test("an origin tells endpoints apart, and holds no password", () => {
  const origin = (ANTHROPIC_BASE_URL) => {
    const { open, find } = directory({ env: { ANTHROPIC_BASE_URL } });
    return open(find("sonnet").value).origin;
  };
  expect(origin("https://me:p@ss@a.example.com/?key=1")).toBe(origin("https://a.example.com"));
  expect(origin("https://a.example.com")).not.toBe(origin("https://b.example.com"));
});

test("a provider is usable with a variable, a stored credential or no need of one", async () => {
  const env = { OPENAI_API_KEY: "k", ANTHROPIC_API_KEY: " ", AZURE_API_KEY: "k", GOOGLE_CLOUD_PROJECT: "p" };
  const { isUsable } = directory({ env, secrets: { has: async (id) => id === "minimax" } });
  const usable = [];
  for (const id of [...providerTable().map((row) => row.id), "scripted", "nobody"]) {
    if (await isUsable(id)) usable.push(id);
  }
  expect(usable).toEqual(["openai", "google-vertex", "minimax", "ollama", "lmstudio", "scripted"]);
});

test("secret variables are the keys and tokens, even a replaced one, and no profile or project", () => {
  const names = secretVariables({ openai: { apiKeyEnv: "WORK_KEY" } });
  expect(names).toEqual(expect.arrayContaining(["WORK_KEY", "OPENAI_API_KEY", "KIMI_API_KEY", "AWS_SESSION_TOKEN"]));
  expect(names.filter((name) => /PROFILE|PROJECT|CREDENTIALS|KEY_ID/.test(name))).toEqual([]);
});

test("a scripted model needs no network", async () => {
  const { open, find } = directory({ loadScript: async (path) => ({ ok: true, value: [{ text: path }] }) });
  expect((await ask(open(find("scripted/demo.json").value))).text).toBe("demo.json");
});

test("a GPT prompt past 272,000 tokens costs the higher rate", () => {
  const card = directory().find("gpt-6.2-sol").value;
  const costs = [200_000, 400_000].map((inputTokens) => costOf({ inputTokens, outputTokens: 100_000 }, card));
  expect(costs).toEqual([0.4 + 1, 1.6 + 1.5]);
});
