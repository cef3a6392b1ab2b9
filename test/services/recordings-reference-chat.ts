import { ChatCompletionStream } from "openai/lib/ChatCompletionStream";
import { BROKEN, callOf, disjoint, eventsOf, jsonLines } from "./recordings-reference-shared.js";

const STOPS = { stop: "end", tool_calls: "end", length: "length" };
const OPENING_THOUGHT = /^\s*<think>\s*(.*?)\s*(?:<\/think>\s*|$)/s;

export async function readChat(body) {
  const chunks = eventsOf(body);
  const choices = chunks.flatMap((chunk) => chunk.choices ?? []);
  const usage = usageOf(chunks);
  const error = chunks.find((chunk) => chunk.error)?.error;
  if (error) return { failure: { says: error.message }, usage };
  const finish = choices.findLast((choice) => choice.finish_reason)?.finish_reason;
  const wasDropped = choices.some((choice) => choice.native_finish_reason === "network_error");
  if (wasDropped || !(finish || /^data: ?\[DONE\]/m.test(body))) return { failure: BROKEN, usage };
  if (finish === "content_filter") return { failure: { kind: "fatal" }, usage };

  const deltas = choices.map((choice) => choice.delta ?? {});
  const message = await accumulate(deltas);
  if (message.refusal) return { failure: { kind: "fatal" }, usage };
  const content = message.content ?? "";
  const [tagged = "", thought = ""] = OPENING_THOUGHT.exec(content) ?? [];
  return {
    text: content.slice(tagged.length),
    thinking: deltas.map(thinkingOf).join("") + thought,
    calls: (message.tool_calls ?? []).map(({ id, function: call }) => callOf(id, call.name, call.arguments)),
    stop: STOPS[finish ?? "stop"],
    usage,
  };
}

/** The SDK joins text and calls. It insists on fields that other servers leave out, so those are filled in. */
async function accumulate(deltas) {
  const ids = [...new Set(deltas.flatMap((delta) => delta.tool_calls ?? []).flatMap(({ id }) => id || []))];
  const places = new Map();
  // A new id is a new call, even where its index is missing or was used before.
  const placed = (call) => {
    if (call.id) places.set(call.index, ids.indexOf(call.id));
    return { ...call, index: places.get(call.index) ?? call.index, type: "function" };
  };
  const strict = deltas.map(({ content, refusal, tool_calls }) => ({
    role: "assistant",
    content: textOf(content),
    refusal,
    tool_calls: tool_calls?.map(placed),
  }));
  const choices = [...strict.map((delta) => ({ index: 0, delta })), { index: 0, delta: {}, finish_reason: "stop" }];
  const stream = ChatCompletionStream.fromReadableStream(jsonLines(choices.map((choice) => ({ choices: [choice] }))));
  return stream.finalMessage();
}

/** Content is a string or a list of parts. */
function textOf(content) {
  if (!Array.isArray(content)) return content ?? "";
  return content.map((part) => (part.type === "text" ? part.text : "")).join("");
}

/** OpenAI has no field for thinking, so the SDK reads none. A server may send the same piece in several fields. */
function thinkingOf({ reasoning_content, reasoning, reasoning_text, reasoning_details, content }) {
  const details = (reasoning_details ?? []).map(({ text, summary }) => text ?? summary ?? "").join("");
  const parts = Array.isArray(content) ? content.filter(({ type }) => type === "thinking" || type === "reasoning") : [];
  const inParts = parts.map((part) => textOf(part[part.type] ?? part.text)).join("");
  return reasoning_content || reasoning || reasoning_text || details || inParts;
}

function usageOf(chunks) {
  const reports = chunks.map((chunk) => chunk.usage ?? chunk.choices?.[0]?.usage ?? chunk.x_groq?.usage);
  const usage = reports.findLast(Boolean);
  if (!usage) return undefined;
  const details = usage.prompt_tokens_details;
  const cached = details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens;
  return disjoint(usage.prompt_tokens, outputOf(usage, chunks), cached, details?.cache_write_tokens);
}

function outputOf({ prompt_tokens, completion_tokens, completion_tokens_details, total_tokens }, chunks) {
  // Vercel's gateway leaves Gemini's thoughts out of its sums, but passes on Google's own counts.
  const google = chunks.map((chunk) => chunk.choices?.[0]?.delta?.provider_metadata?.google).findLast(Boolean);
  if (google?.usageMetadata) return google.usageMetadata.totalTokenCount - google.usageMetadata.promptTokenCount;
  // Reasoning is part of the completion, unless the total shows that it was counted apart.
  const withReasoning = completion_tokens + (completion_tokens_details?.reasoning_tokens ?? 0);
  return total_tokens === prompt_tokens + withReasoning ? withReasoning : completion_tokens;
}
