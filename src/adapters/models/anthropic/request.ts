import type {
  ContentBlockParam,
  ImageBlockParam,
  MessageCreateParamsStreaming,
  MessageParam,
  Tool,
} from "@anthropic-ai/sdk/resources/messages";
import type { ImageBlock, Message } from "../../../ports/message.js";
import type { ModelCard, ModelRequest } from "../../../ports/model.js";
import type { Compat } from "../../../ports/settings.js";
import type { ToolDescriptor } from "../../../ports/tool.js";
import { accepted } from "../compat.js";
import { effortFor, thinkingBudget } from "../effort.js";
import type { CallContext } from "../provider-call.js";
import { requiredIn, strictSchema } from "../strict-schema.js";

interface Turn {
  readonly role: "user" | "assistant";
  readonly content: ContentBlockParam[];
}

const CACHED = { cache_control: { type: "ephemeral" } } as const;
const MIN_THINKING_BUDGET = 1024;
/** Anthropic compiles all strict tools into one grammar. Its size limit is unpublished, and seven tools have hit it. */
const MAX_STRICT_TOOLS = 6;

export function messagesRequest({ card, compat, encoder, request }: CallContext): MessageCreateParamsStreaming {
  const { system, tools, oneOff } = request;
  const history = encoder.history(request.messages, undefined, addTurn);
  const isCached = !oneOff && !compat.omit?.includes("cache_control");
  return {
    model: card.id,
    max_tokens: request.maxTokens,
    stream: true,
    ...accepted(compat, thinkingOptions(card, compat, request, history)),
    ...(tools.length > 0 && { tools: encoder.translated(tools, compat, () => toolsOf(tools, compat)) }),
    ...(system && { system: [{ type: "text", text: system, ...(isCached && CACHED) }] }),
    messages: (isCached ? withCacheMarkers(history) : history) as MessageParam[],
  };
}

/** Strict mode goes to the tools with the most required arguments, since a model gets those wrong most easily. */
function toolsOf(tools: readonly ToolDescriptor[], compat: Compat): Tool[] {
  const strictTools = (compat.strictTools ? tools : [])
    .filter(({ inputSchema }) => strictSchema(inputSchema, "absent"))
    .sort((a, b) => requiredIn(b.inputSchema).length - requiredIn(a.inputSchema).length)
    .slice(0, MAX_STRICT_TOOLS);
  return tools.map((tool) => {
    const { name, description, inputSchema } = tool;
    const strict = strictTools.includes(tool) ? strictSchema(inputSchema, "absent") : undefined;
    return {
      name,
      description,
      input_schema: (strict ?? inputSchema) as Tool.InputSchema,
      ...(strict && { strict: true }),
      // Otherwise a long file arrives in one piece, after a silence that looks like a stall.
      ...(compat.eagerToolInput && accepted(compat, { eager_input_streaming: true })),
    };
  });
}

function thinkingOptions(
  card: ModelCard,
  compat: Compat,
  request: ModelRequest,
  history: readonly Turn[],
): Partial<MessageCreateParamsStreaming> {
  const effort = effortFor(card, request.effort);
  if (card.thinking === "budget") {
    const budget = thinkingBudget(effort ?? "none", request.maxTokens);
    const canThink = budget >= MIN_THINKING_BUDGET && !beganWithoutThinking(history);
    return canThink ? { thinking: { type: "enabled", budget_tokens: budget } } : {};
  }
  if (!card.thinking && !effort) return {};
  if (effort === "none") return { thinking: { type: "disabled" } };
  const display = accepted(compat, { display: "summarized" } as const);
  return { thinking: { type: "adaptive", ...display }, ...(effort && { output_config: { effort } }) };
}

/** Budgeted thinking can't be turned on in the middle of a tool loop, such as after a compaction or a model change. */
function beganWithoutThinking(history: readonly Turn[]): boolean {
  const asked = history.findLastIndex(({ role, content }) => role === "user" && content[0]?.type !== "tool_result");
  const opening = history[asked + 1]?.content[0];
  return opening !== undefined && opening.type !== "thinking" && opening.type !== "redacted_thinking";
}

/** Tool results and the user message after them are merged into one turn. */
function addTurn(turns: Turn[], message: Message): void {
  const role = message.role === "assistant" ? "assistant" : "user";
  const joined = turns.at(-1)?.role === role ? turns.pop() : undefined;
  const content = [...(joined?.content ?? []), ...message.blocks.flatMap(contentOf)];
  if (content.length > 0) turns.push({ role, content });
}

/** Adds two cache breakpoints: the last writes the cache, and the other hits the previous entry however far back. */
function withCacheMarkers(turns: readonly Turn[]): Turn[] {
  const marked = turns.filter(({ role }) => role === "user").slice(-2);
  const withMarker = (block: ContentBlockParam, index: number, all: readonly unknown[]) =>
    index === all.length - 1 ? { ...block, ...CACHED } : block;
  return turns.map((turn) => (marked.includes(turn) ? { ...turn, content: turn.content.map(withMarker) } : turn));
}

function contentOf(block: Message["blocks"][number]): ContentBlockParam | ContentBlockParam[] {
  switch (block.kind) {
    case "text":
      return { type: "text", text: block.text };
    case "image":
      return image(block);
    case "tool_call":
      return { type: "tool_use", id: block.id, name: block.name, input: block.input };
    case "thinking": {
      const redacted = block.native?.redacted;
      if (typeof redacted === "string") return { type: "redacted_thinking", data: redacted };
      return block.signature ? { type: "thinking", thinking: block.text, signature: block.signature } : [];
    }
    case "tool_result": {
      const result = { type: "tool_result", tool_use_id: block.callId } as const;
      // An error result may hold text only.
      if (block.isError) return { ...result, content: block.output, is_error: true };
      if (!block.images?.length) return { ...result, content: block.output };
      return { ...result, content: [{ type: "text", text: block.output }, ...block.images.map(image)] };
    }
  }
}

function image({ mediaType, data }: ImageBlock): ImageBlockParam {
  return { type: "image", source: { type: "base64", media_type: mediaType, data } };
}
