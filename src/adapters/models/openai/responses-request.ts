import type { ResponseInputContent, ResponseInputItem } from "openai/resources/responses/responses";
import type { AssistantBlock, AssistantMessage, Message, ToolResultBlock, UserBlock } from "../../../ports/message.js";
import { effortFor } from "../effort.js";
import type { Attempt } from "../exchange.js";
import { rememberedFor } from "../request-body.js";
import { cacheKey, dataUrl } from "./shared-fields.js";

const MIN_OUTPUT_TOKENS = 16;
const NAMESPACE = "workspace";

export interface Account {
  /** It refuses an output limit, and wants function tools inside a namespace. */
  readonly isChatGptSignIn: boolean;
  readonly allowsSummaries: boolean;
}

const translations = rememberedFor<readonly object[]>();

export function responsesRequest({ card, request }: Attempt, { isChatGptSignIn, allowsSummaries }: Account): object {
  const functions = request.tools.map(({ name, description, inputSchema }) => ({
    type: "function",
    name,
    description,
    parameters: inputSchema,
    strict: false,
  }));
  const namespace = isChatGptSignIn ? NAMESPACE : undefined;
  const tools = namespace
    ? [{ type: "namespace", name: namespace, description: "Tools for the user's project.", tools: functions }]
    : functions;
  return {
    model: card.id,
    stream: true,
    store: false,
    prompt_cache_key: cacheKey(request),
    ...(!isChatGptSignIn && { max_output_tokens: Math.max(MIN_OUTPUT_TOKENS, request.maxTokens) }),
    ...(card.thinking && {
      reasoning: { effort: effortFor(card, request.effort), summary: allowsSummaries ? "auto" : undefined },
      include: ["reasoning.encrypted_content"],
    }),
    ...(functions.length > 0 && { tools }),
    ...(request.system && { instructions: request.system }),
    input: request.messages.flatMap((message) => translations(message, namespace, () => itemsOf(message, namespace))),
  };
}

function itemsOf(message: Message, namespace: string | undefined): readonly object[] {
  if (message.role === "user") return [{ role: "user", content: message.blocks.map(inputContent) }];
  return message.role === "tool" ? message.blocks.map(callOutput) : outputItems(message, namespace);
}

function inputContent(block: UserBlock): ResponseInputContent {
  if (block.kind === "text") return { type: "input_text", text: block.text };
  return { type: "input_image", image_url: dataUrl(block), detail: "auto" };
}

function callOutput({ callId, output, images }: ToolResultBlock): ResponseInputItem.FunctionCallOutput {
  const content = images?.length ? [{ kind: "text", text: output } as const, ...images].map(inputContent) : output;
  return { type: "function_call_output", call_id: callId, output: content };
}

/** The API pairs reasoning with the item after it by their ids, and refuses either half of a pair alone. */
function outputItems({ blocks }: AssistantMessage, namespace: string | undefined): readonly object[] {
  const said = blocks.filter((block) => block.kind !== "text" || block.text.trim() !== "");
  const answered = said.slice(0, said.findLastIndex((block) => block.kind !== "thinking") + 1);
  const isPaired = answered.some((block) => block.native?.reasoning);
  return answered.flatMap((block) => outputItem(block, isPaired ? block.native?.id : undefined, namespace) ?? []);
}

function outputItem(block: AssistantBlock, id: unknown, namespace: string | undefined): object | undefined {
  switch (block.kind) {
    case "thinking":
      return block.native?.reasoning as object | undefined;
    case "text": {
      const content = [{ type: "output_text", text: block.text, annotations: [] }];
      return { type: "message", id, role: "assistant", status: "completed", phase: block.native?.phase, content };
    }
    case "tool_call": {
      const written = block.native?.arguments ?? JSON.stringify(block.input);
      const call = { call_id: block.id, namespace, name: block.name, arguments: written };
      // Without its status a call counts as edited, and the reasoning after it is silently withheld.
      return { type: "function_call", id, status: "completed", ...call };
    }
  }
}
