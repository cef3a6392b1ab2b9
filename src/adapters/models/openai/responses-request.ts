import type { ResponseInputContent } from "openai/resources/responses/responses";
import { callsOf } from "../../../domain/conversation/history.js";
import type {
  AssistantBlock,
  AssistantMessage,
  JsonObject,
  Message,
  ToolResultBlock,
  UserBlock,
} from "../../../ports/message.js";
import type { Compat } from "../../../ports/settings.js";
import type { ToolDescriptor } from "../../../ports/tool.js";
import { accepted } from "../compat.js";
import { effortFor } from "../effort.js";
import type { CallContext } from "../provider-call.js";
import { cacheKey, dataUrl, functionOf } from "./shared-fields.js";

const MIN_OUTPUT_TOKENS = 16;
const NAMESPACE = "workspace";

/** The options that decide how a tool call is written as an input item. */
interface CallStyle {
  readonly namespace?: string;
  /** The tools that take plain text. */
  readonly freeform: readonly string[];
}

/** A ChatGPT sign-in refuses an output limit, and wants tools inside a namespace. */
export function responsesRequest({ card, compat, encoder, request }: CallContext, isChatGptSignIn: boolean): object {
  const { system, messages } = request;
  const offered = encoder.translated(request.tools, compat, () => request.tools.map((tool) => toolOf(tool, compat)));
  const namespace = isChatGptSignIn ? NAMESPACE : undefined;
  const canAdd = compat.additionalTools === true;
  const added = canAdd ? messages.flatMap((message) => (message.role === "user" && message.addsTools) || []) : [];
  const definitionsOf = (isWanted: (name: string) => boolean) => {
    const tools = offered.filter(({ name }) => isWanted(name));
    if (!namespace || tools.length === 0) return tools;
    return [{ type: "namespace", name: namespace, description: "Tools for the user's project.", tools }];
  };
  const additionsOf = (message: Message) => {
    const names = canAdd && message.role === "user" && message.addsTools;
    if (!names) return [];
    return [{ type: "additional_tools", role: "developer", tools: definitionsOf((name) => names.includes(name)) }];
  };
  const tools = definitionsOf((name) => !added.includes(name));
  const style = { namespace, freeform: offered.filter(({ type }) => type === "custom").map(({ name }) => name) };
  const variant = JSON.stringify([style, canAdd]);
  const effort = effortFor(card, request.effort);
  return {
    model: card.id,
    stream: true,
    ...(!isChatGptSignIn && { max_output_tokens: Math.max(MIN_OUTPUT_TOKENS, request.maxTokens) }),
    ...accepted(compat, {
      store: false,
      prompt_cache_key: cacheKey(request),
      ...((card.thinking || effort) && {
        reasoning: { effort, ...accepted(compat, { summary: "auto" }) },
        include: ["reasoning.encrypted_content"],
      }),
    }),
    ...(tools.length > 0 && { tools }),
    ...(system && { instructions: system }),
    input: encoder.history(messages, variant, (items, message, previous) =>
      items.push(...itemsOf(message, previous, style), ...additionsOf(message)),
    ),
  };
}

function toolOf(tool: ToolDescriptor, compat: Compat): { readonly type: string; readonly name: string } & JsonObject {
  const { name, description, grammar: definition } = tool;
  if (!definition || !compat.freeformTools) return { type: "function", strict: false, ...functionOf(tool, compat) };
  return { type: "custom", name, description, format: { type: "grammar", syntax: "lark", definition } };
}

function itemsOf(message: Message, before: Message | undefined, style: CallStyle): readonly object[] {
  if (message.role === "user") return [{ role: "user", content: message.blocks.map(inputContent) }];
  if (message.role === "assistant") return outputItems(message, style);
  const freeformIds = callsOf(before).flatMap(({ id, name }) => (style.freeform.includes(name) ? id : []));
  return message.blocks.map((result) => callOutput(result, freeformIds.includes(result.callId)));
}

function inputContent(block: UserBlock): ResponseInputContent {
  if (block.kind === "text") return { type: "input_text", text: block.text };
  return { type: "input_image", image_url: dataUrl(block), detail: "auto" };
}

function callOutput({ callId, output, images }: ToolResultBlock, isFreeform: boolean): object {
  const content = images?.length ? [{ kind: "text", text: output } as const, ...images].map(inputContent) : output;
  return { type: isFreeform ? "custom_tool_call_output" : "function_call_output", call_id: callId, output: content };
}

/** The API pairs reasoning with the item after it by their ids, and refuses either half of a pair alone. */
function outputItems({ blocks }: AssistantMessage, style: CallStyle): readonly object[] {
  const said = blocks.filter((block) => block.kind !== "text" || block.text.trim() !== "");
  const answered = said.slice(0, said.findLastIndex((block) => block.kind !== "thinking") + 1);
  const isPaired = answered.some((block) => block.native?.reasoning);
  return answered.flatMap((block) => outputItem(block, isPaired ? block.native?.id : undefined, style) ?? []);
}

function outputItem(block: AssistantBlock, id: unknown, { namespace, freeform }: CallStyle): object | undefined {
  switch (block.kind) {
    case "thinking":
      return block.native?.reasoning as object | undefined;
    case "text": {
      const content = [{ type: "output_text", text: block.text, annotations: [] }];
      return { type: "message", id, role: "assistant", status: "completed", phase: block.native?.phase, content };
    }
    case "tool_call": {
      // Without its status a call counts as edited, and the reasoning after it is silently withheld.
      const call = { status: "completed", call_id: block.id, namespace, name: block.name };
      const isFreeform = freeform.includes(block.name);
      // An item's id is prefixed with its type, so the id is dropped if the call is replayed as the other type.
      const ownId = isFreeform === (block.native?.freeform === true) ? id : undefined;
      if (isFreeform) return { type: "custom_tool_call", id: ownId, ...call, input: String(block.input.input ?? "") };
      const written = block.native?.arguments ?? JSON.stringify(block.input);
      return { type: "function_call", id: ownId, ...call, arguments: written };
    }
  }
}
