import type {
  ChatCompletionContentPart,
  ChatCompletionMessageParam as ChatMessage,
} from "openai/resources/chat/completions";
import { hashText } from "../../../domain/text/hash.js";
import type { AssistantMessage, Message, ToolMessage, UserBlock } from "../../../ports/message.js";
import type { Compat } from "../../../ports/settings.js";
import { accepted } from "../compat.js";
import { effortFor } from "../effort.js";
import type { CallContext } from "../provider-call.js";
import { cacheKey, dataUrl, functionOf } from "./shared-fields.js";

const ACKNOWLEDGEMENT: ChatMessage = { role: "assistant", content: "I have the results." };

export function chatRequest(context: CallContext): object {
  const { card, compat, encoder, request } = context;
  const { maxTokensField = "max_tokens", effortField = "reasoning_effort", cacheKeyField, cacheControl } = compat;
  const effort = effortFor(card, request.effort);
  const functions = () => request.tools.map((tool) => ({ type: "function", function: functionOf(tool, compat) }));
  return {
    model: card.id,
    stream: true,
    [maxTokensField]: request.maxTokens,
    ...accepted(compat, {
      stream_options: { include_usage: true },
      ...(effort && { [effortField]: effortField === "reasoning" ? { effort } : effort }),
      ...(cacheKeyField && { [cacheKeyField]: cacheKey(request) }),
      ...(cacheControl && !request.oneOff && { cache_control: { type: "ephemeral" } }),
    }),
    ...(request.tools.length > 0 && { tools: encoder.translated(request.tools, compat, functions) }),
    messages: messagesOf(context),
  };
}

function messagesOf({ compat, encoder, request: { system, messages } }: CallContext): ChatMessage[] {
  const translated = encoder.history<ChatMessage>(messages, compat, (items, message) =>
    items.push(...translate(message, compat)),
  );
  const [first, ...rest] = compat.alternateRoles ? alternating(translated) : translated;
  if (!first) return [];
  if (!system) return [first, ...rest];
  const opening = encoder.translated(encoder, system, () => ({ role: "system", content: system }) as const);
  return compat.systemRole === false ? [joined(opening, first), ...rest] : [opening, first, ...rest];
}

function translate(message: Message, compat: Compat): ChatMessage[] {
  if (message.role === "user") return [userMessage(message.blocks)];
  return message.role === "tool" ? toolMessages(message, compat) : assistantMessages(message, compat);
}

function callId(id: string, { shortCallIds }: Compat): string {
  return !shortCallIds || /^[a-z\d]{9}$/i.test(id) ? id : hashText(id).slice(-9);
}

/** Text alone goes as a plain string, which every server takes. */
function userMessage(blocks: readonly UserBlock[]): ChatMessage {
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
function toolMessages({ blocks }: ToolMessage, compat: Compat): ChatMessage[] {
  const results = blocks.map(
    ({ callId: id, output }) => ({ role: "tool", tool_call_id: callId(id, compat), content: output }) as const,
  );
  const images = blocks.flatMap(({ callId: id, images }): UserBlock[] =>
    images?.length ? [{ kind: "text", text: `From the result of call ${callId(id, compat)}:` }, ...images] : [],
  );
  return images.length > 0 ? [...results, userMessage(images)] : results;
}

function assistantMessages({ blocks }: AssistantMessage, compat: Compat): ChatMessage[] {
  const texts = blocks.filter((block) => block.kind === "text");
  const calls = blocks.filter((block) => block.kind === "tool_call");
  if (texts.length + calls.length === 0) return [];

  // A compaction or a model change drops the thinking. The filler is a space, as some servers treat "" as missing.
  const reasoning: Record<string, unknown> = compat.requiresReasoning ? { reasoning_content: " " } : {};
  for (const block of blocks) {
    if (block.kind !== "thinking") continue;
    const { field, details } = block.native ?? {};
    if (details) reasoning.reasoning_details = details;
    else if (typeof field === "string") reasoning[field] = block.text;
  }
  const toolCalls = calls.map(({ id, name, input, native }) => ({
    id: callId(id, compat),
    type: "function" as const,
    function: { name, arguments: JSON.stringify(input) },
    ...accepted(compat, { extra_content: native?.extraContent }),
  }));
  const content = texts.map(({ text }) => text).join("\n\n") || null;
  return [
    { role: "assistant", content, ...accepted(compat, reasoning), ...(calls.length > 0 && { tool_calls: toolCalls }) },
  ];
}

/** For chat templates that need alternating roles: merges same-role neighbours, and puts a reply after tool results. */
function alternating(messages: readonly ChatMessage[]): ChatMessage[] {
  const turns: ChatMessage[] = [];
  for (const message of messages) {
    const last = turns.at(-1);
    if (last?.role === "tool" && message.role === "user") turns.push(ACKNOWLEDGEMENT, message);
    else if (last?.role === message.role && message.role !== "tool") turns.splice(-1, 1, joined(last, message));
    else turns.push(message);
  }
  return turns;
}

/** The second message, with the first one's content ahead of its own. */
function joined(first: ChatMessage, second: ChatMessage): ChatMessage {
  const contents = [first.content, second.content].filter(Boolean);
  const content = contents.every((part) => typeof part === "string")
    ? contents.join("\n\n")
    : contents.flatMap<unknown>((part) => (typeof part === "string" ? { type: "text", text: part } : part));
  return { ...second, content } as ChatMessage;
}
