import { GoogleGenAI } from "@google/genai";
import { vi } from "vitest";
import { BROKEN, disjoint } from "./recordings-reference-shared.js";

const STOPS = { STOP: "end", MAX_TOKENS: "length" };

export async function readGemini(body) {
  const chunks = await chunksOf(body);
  const usage = usageOf(chunks.findLast((chunk) => chunk.usageMetadata?.totalTokenCount)?.usageMetadata);
  const candidates = chunks.flatMap((chunk) => chunk.candidates ?? []);
  const blocked = chunks.find((chunk) => chunk.promptFeedback?.blockReason)?.promptFeedback.blockReason;
  const finish = blocked ?? candidates.findLast((candidate) => candidate.finishReason)?.finishReason;
  if (!STOPS[finish]) return { failure: finish ? { says: finish } : BROKEN, usage };

  const parts = candidates.flatMap(({ content }) => content?.parts ?? []);
  const joined = (some) => some.map(({ text }) => text ?? "").join("");
  const calls = parts.flatMap(({ functionCall }) => functionCall ?? []);
  return {
    text: joined(parts.filter(({ thought }) => !thought)),
    thinking: joined(parts.filter(({ thought }) => thought)),
    calls: calls.map(({ id = "", name, args = {} }) => ({ id, name, input: args })),
    stop: STOPS[finish],
    usage,
  };
}

/** The SDK parses a stream only from the global `fetch`, so that is given the body. */
async function chunksOf(body) {
  vi.stubGlobal("fetch", async () => new Response(body));
  try {
    const { models } = new GoogleGenAI({ apiKey: "dummy-key", httpOptions: { baseUrl: "http://127.0.0.1" } });
    const chunks = [];
    for await (const chunk of await models.generateContentStream({ model: "model", contents: "Hi" }))
      chunks.push(chunk);
    return chunks;
  } finally {
    vi.unstubAllGlobals();
  }
}

/** The total also holds what Google's own tools fed to the model. That is no part of our prompt or of the reply. */
function usageOf(usage) {
  if (!usage) return undefined;
  const output = usage.totalTokenCount - usage.promptTokenCount - (usage.toolUsePromptTokenCount ?? 0);
  return disjoint(usage.promptTokenCount, output, usage.cachedContentTokenCount);
}
