import { BROKEN, callOf, disjoint, eventsOf } from "./recordings-reference-shared.js";

/** The last event holds the whole response, and is right where the deltas differ from it. */
export function readResponses(body) {
  const events = eventsOf(body);
  const response = events.find(({ type }) => /^response\.(completed|incomplete|failed)$/.test(type))?.response;
  const usage = response?.usage ? usageOf(response.usage) : undefined;
  const errorEvent = events.find(({ type }) => type === "error");
  const error = errorEvent?.error ?? errorEvent ?? response?.error;
  if (error) return { failure: { says: error.message }, usage };
  if (!response) return { failure: BROKEN, usage };
  if (response.incomplete_details?.reason === "content_filter") return { failure: { kind: "fatal" }, usage };

  const items = (type) => response.output.filter((item) => item.type === type);
  const parts = items("message").flatMap(({ content }) => content);
  if (parts.some(({ type }) => type === "refusal")) return { failure: { kind: "fatal" }, usage };
  const text = parts.map((part) => part.text).join("");
  const deltas = events.filter(({ type }) => type === "response.output_text.delta");
  return {
    text,
    lacksDeltas: deltas.length > 0 && deltas.map(({ delta }) => delta).join("") !== text,
    thinking: items("reasoning").map(thinkingOf).join(""),
    calls: response.output.flatMap(callsIn),
    stop: stopOf(response),
    usage,
  };
}

/** Each part of a summary is a paragraph. */
function thinkingOf({ content, summary }) {
  const texts = (parts) => (parts ?? []).map(({ text }) => text);
  return texts(content).join("") + texts(summary).join("\n\n");
}

function callsIn({ type, call_id: id, name, arguments: json, input }) {
  if (type === "function_call") return [callOf(id, name, json)];
  if (type === "custom_tool_call") return [{ id, name, input: { input } }];
  return [];
}

function stopOf({ status, end_turn }) {
  if (status === "incomplete") return "length";
  return end_turn === false ? "pause" : "end";
}

function usageOf({ input_tokens, output_tokens, input_tokens_details: details }) {
  return disjoint(input_tokens, output_tokens, details?.cached_tokens, details?.cache_write_tokens);
}
