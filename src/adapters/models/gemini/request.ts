import { callsOf } from "../../../domain/conversation/history.js";
import { isObject } from "../../../domain/json.js";
import type { AssistantBlock, JsonObject, Message, ToolResultBlock, UserBlock } from "../../../ports/message.js";
import type { Effort } from "../../../ports/model.js";
import { accepted } from "../compat.js";
import { effortFor, thinkingBudget } from "../effort.js";
import type { CallContext } from "../provider-call.js";
import type { RequestEncoder } from "../request-encoder.js";
import { strictSchema } from "../strict-schema.js";

export interface Part {
  readonly text?: string;
  readonly thought?: boolean;
  readonly thoughtSignature?: string;
  readonly inlineData?: { readonly mimeType: string; readonly data: string };
  readonly functionCall?: { readonly id?: string; readonly name?: string; readonly args?: JsonObject };
  readonly functionResponse?: {
    readonly id?: string;
    readonly name?: string;
    readonly response: JsonObject;
    readonly parts?: readonly Part[];
  };
}

/** The placeholder signature that Google documents for a call made by another model. */
const NO_SIGNATURE = "skip_thought_signature_validator";

/** Gemini has no levels of these names. `HIGH` is the highest that all its models have. */
const RENAMED_LEVELS: Partial<Record<Effort, string>> = { none: "MINIMAL", max: "HIGH" };

export function geminiRequest(context: CallContext): object {
  const { card, compat, encoder, request } = context;
  const isLegacy = /^gemini-[12]\./.test(card.id);
  // Strict mode applies to all tools or to none.
  const isStrict =
    compat.strictTools && !isLegacy && request.tools.every(({ inputSchema }) => strictSchema(inputSchema, "absent"));
  const functionDeclarations = request.tools.map(({ name, description, inputSchema }) => ({
    name: geminiName(name),
    description,
    parametersJsonSchema: withoutConst(inputSchema),
  }));
  return {
    generationConfig: {
      maxOutputTokens: request.maxTokens,
      ...accepted(compat, { thinkingConfig: thinkingConfig(context) }),
    },
    ...(functionDeclarations.length > 0 && {
      tools: [{ functionDeclarations }],
      ...(isStrict && { toolConfig: { functionCallingConfig: { mode: "VALIDATED" } } }),
    }),
    ...(request.system && { systemInstruction: { parts: [{ text: request.system }] } }),
    contents: contents(request.messages, isLegacy, encoder),
  };
}

/** Gemini's tool names must start with a letter or an underscore, and MCP tools' names might not. */
export function geminiName(name: string): string {
  return /^[a-z_]/i.test(name) ? name : `_${name}`;
}

/** Gemini ignores `const`, so the model would never learn the one value that passes. */
function withoutConst(schema: JsonObject): JsonObject {
  return JSON.parse(JSON.stringify(schema), (_key, node) => {
    // Its `enum` takes only strings and numbers.
    if (!isObject(node) || !["string", "number"].includes(typeof node.const)) return node;
    const { const: value, ...rest } = node;
    return { ...rest, enum: [value] };
  });
}

function thinkingConfig({ card, compat, request }: CallContext): object | undefined {
  const effort = effortFor(card, request.effort);
  if (!effort) return card.thinking && { includeThoughts: true };
  if (card.thinking === "budget") {
    return { includeThoughts: true, thinkingBudget: thinkingBudget(effort, request.maxTokens) };
  }
  return {
    includeThoughts: true,
    ...accepted(compat, { thinkingLevel: RENAMED_LEVELS[effort] ?? effort.toUpperCase() }),
  };
}

/** Models before Gemini 3 support neither call ids nor images inside a result. */
function contents(messages: readonly Message[], isLegacy: boolean, encoder: RequestEncoder): readonly object[] {
  const idOf = (id: string) => (isLegacy ? undefined : id);

  function modelParts(blocks: readonly AssistantBlock[]): Part[] {
    const firstCall = blocks.find((block) => block.kind === "tool_call");
    return blocks.flatMap((block): Part | Part[] => {
      const thoughtSignature = block.native?.thoughtSignature as string | undefined;
      if (block.kind === "text") return { text: block.text, thoughtSignature };
      if (block.kind === "thinking") {
        return thoughtSignature ? { text: block.text, ...(block.text && { thought: true }), thoughtSignature } : [];
      }
      const name = geminiName(block.name);
      const standIn = block === firstCall && !isLegacy ? NO_SIGNATURE : undefined;
      const functionCall = { id: idOf(block.id), name, args: block.input };
      return { functionCall, thoughtSignature: thoughtSignature ?? standIn };
    });
  }

  function resultPart({ callId, output, isError, images }: ToolResultBlock, reply: Message | undefined): Part {
    const name = geminiName(callsOf(reply).find(({ id }) => id === callId)?.name ?? "");
    const response = isError ? { error: output } : { output };
    const parts = images?.length && !isLegacy ? images.map(userPart) : undefined;
    return { functionResponse: { id: idOf(callId), name, response, parts } };
  }

  function turns(message: Message, before: Message | undefined) {
    if (message.role === "assistant") return [{ role: "model", parts: modelParts(message.blocks) }];
    if (message.role === "user") return [{ role: "user", parts: message.blocks.map(userPart) }];
    const looseImages = isLegacy ? message.blocks.flatMap(({ images = [] }) => images) : [];
    return [
      { role: "user", parts: message.blocks.map((result) => resultPart(result, before)) },
      { role: "user", parts: looseImages.map(userPart) },
    ];
  }

  return encoder.history(messages, isLegacy, (contents, message, previous) => {
    contents.push(...turns(message, previous).filter(({ parts }) => parts.length > 0));
  });
}

function userPart(block: UserBlock): Part {
  return block.kind === "text" ? { text: block.text } : { inlineData: { mimeType: block.mediaType, data: block.data } };
}
