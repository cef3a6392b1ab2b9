import type { ChatCompletionContentPart, ChatCompletionMessageParam } from "openai/resources/chat/completions";
import type { AssistantMessage, Message, ToolMessage, UserBlock } from "../../../ports/message.js";
import { effortFor } from "../effort.js";
import type { Attempt } from "../exchange.js";
import type { Route } from "../providers.js";
import { rememberedFor } from "../request-body.js";
import { cacheKey, dataUrl } from "./shared-fields.js";

const OPENAI_ITSELF = /^https:\/\/([\w-]+\.)?api\.openai\.com\//;

const systemMessages = rememberedFor<object>();
const translations = rememberedFor<ChatCompletionMessageParam[]>();

export function chatRequest(attempt: Attempt): object {
  const { system, tools, messages } = attempt.request;
  return {
    model: attempt.card.id,
    stream: true,
    stream_options: { include_usage: true },
    ...dialectOptions(attempt),
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, inputSchema }) => ({
        type: "function",
        function: { name, description, parameters: inputSchema },
      })),
    }),
    messages: [
      ...(system && messages[0]
        ? [systemMessages(messages[0], system, () => ({ role: "system", content: system }))]
        : []),
      ...messages.flatMap((message) =>
        translations(message, attempt.route.dialect, () => translate(message, attempt.route)),
      ),
    ],
  };
}

function dialectOptions({ card, route, request }: Attempt): object {
  const effort = effortFor(card, request.effort);
  switch (route.dialect) {
    case "openai":
      return {
        max_completion_tokens: request.maxTokens,
        reasoning_effort: effort,
        // OPENAI_BASE_URL often leads to an imitation, and some of those refuse a field that they don't know.
        ...(OPENAI_ITSELF.test(route.baseUrl) && { prompt_cache_key: cacheKey(request) }),
      };
    case "openrouter":
      return {
        max_tokens: request.maxTokens,
        reasoning: effort && { effort },
        session_id: cacheKey(request),
        // Claude caches only on request.
        ...(card.id.startsWith("anthropic/") && !request.oneOff && { cache_control: { type: "ephemeral" } }),
      };
    default:
      return { max_tokens: request.maxTokens, reasoning_effort: effort };
  }
}

function translate(message: Message, route: Route): ChatCompletionMessageParam[] {
  if (message.role === "user") return [userMessage(message.blocks)];
  return message.role === "tool" ? toolMessages(message) : assistantMessages(message, route);
}

/** Text alone goes as a plain string, which every server takes. */
function userMessage(blocks: readonly UserBlock[]): ChatCompletionMessageParam {
  if (blocks.every((block) => block.kind === "text")) {
    return { role: "user", content: blocks.map(({ text }) => text).join("\n\n") };
  }
  const part = (block: UserBlock): ChatCompletionContentPart =>
    block.kind === "text"
      ? { type: "text", text: block.text }
      : { type: "image_url", image_url: { url: dataUrl(block) } };
  return { role: "user", content: blocks.map(part) };
}

/** A tool message can't hold images, so they follow in a user message. */
function toolMessages({ blocks }: ToolMessage): ChatCompletionMessageParam[] {
  const results = blocks.map(
    ({ callId, output }) => ({ role: "tool", tool_call_id: callId, content: output }) as const,
  );
  const images = blocks.flatMap(({ callId, images }): UserBlock[] =>
    images?.length ? [{ kind: "text", text: `From the result of call ${callId}:` }, ...images] : [],
  );
  return images.length > 0 ? [...results, userMessage(images)] : results;
}

function assistantMessages({ blocks }: AssistantMessage, route: Route): ChatCompletionMessageParam[] {
  const texts = blocks.filter((block) => block.kind === "text");
  const calls = blocks.filter((block) => block.kind === "tool_call");
  if (texts.length + calls.length === 0) return [];

  const reasoning: Record<string, unknown> = route.dialect === "kimi" ? { reasoning_content: "" } : {};
  for (const block of blocks) {
    if (block.kind !== "thinking") continue;
    const { field, details } = block.native ?? {};
    if (details) reasoning.reasoning_details = details;
    else if (typeof field === "string") reasoning[field] = block.text;
  }
  const toolCalls = calls.map(({ id, name, input, native }) => ({
    id,
    type: "function" as const,
    function: { name, arguments: JSON.stringify(input) },
    extra_content: native?.extraContent,
  }));
  const content = texts.map(({ text }) => text).join("\n\n") || null;
  return [{ role: "assistant", content, ...reasoning, ...(calls.length > 0 && { tool_calls: toolCalls }) }];
}
