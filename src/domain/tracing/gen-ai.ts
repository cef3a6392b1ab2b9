// Our values in the words of OpenTelemetry's conventions for generative AI.
import type { Spending } from "../../ports/conversation.js";
import type { RunError } from "../../ports/events.js";
import type { Message } from "../../ports/message.js";
import type { ModelCard, ModelFailure } from "../../ports/model.js";
import type { SpanAttributes, SpanError } from "../../ports/tracer.js";
import { promptTokens } from "../conversation/usage.js";

/** The providers that the conventions call by another name. */
const PROVIDER_NAMES = new Map([
  ["amazon", "aws.bedrock"],
  ["azure", "azure.ai.openai"],
  ["google", "gcp.gemini"],
  ["google-vertex", "gcp.vertex_ai"],
  ["mistral", "mistral_ai"],
  ["xai", "x_ai"],
]);

export function modelAttributes({ provider, id }: ModelCard): SpanAttributes {
  return { "gen_ai.provider.name": PROVIDER_NAMES.get(provider) ?? provider, "gen_ai.request.model": id };
}

/** Unlike ours, the conventions' count of input includes the cached tokens. */
export function usageAttributes({ usage, cost }: Spending, { price }: ModelCard): SpanAttributes {
  return {
    "gen_ai.usage.input_tokens": promptTokens(usage),
    "gen_ai.usage.output_tokens": usage.outputTokens,
    "gen_ai.usage.cache_read.input_tokens": usage.cacheReadTokens,
    "gen_ai.usage.cache_creation.input_tokens": usage.cacheWriteTokens,
    "indusagi.cost": price && cost,
  };
}

export function errorOf({ kind, code, status, message }: RunError | ModelFailure): SpanError {
  return { type: status === undefined ? (code ?? kind) : String(status), message };
}

export function chatMessage({ role, blocks }: Message) {
  return { role, parts: blocks.map(partOf) };
}

/** An image is only named, and a provider's signatures are left out. */
function partOf(block: Message["blocks"][number]) {
  switch (block.kind) {
    case "text":
      return { type: "text", content: block.text };
    case "thinking":
      return { type: "reasoning", content: block.text };
    case "tool_call":
      return { type: "tool_call", id: block.id, name: block.name, arguments: block.input };
    case "tool_result":
      return { type: "tool_call_response", id: block.callId, response: block.output };
    case "image":
      return { type: "image", mime_type: block.mediaType };
  }
}
