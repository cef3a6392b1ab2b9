import { isObject, parseJson } from "../../domain/json.js";
import type { AssistantBlock, JsonObject, ToolCallBlock, Usage } from "../../ports/message.js";
import type { DeltaListener, ModelReply } from "../../ports/model.js";

/** A block that is still arriving. A call's `text` is its arguments. */
export interface OpenBlock {
  readonly kind: AssistantBlock["kind"];
  text: string;
  id?: string;
  name?: string;
  signature?: string;
  native?: JsonObject;
}

/** Collects a streamed reply, whatever its protocol. */
export class ReplyDraft {
  usage: Usage | undefined;
  private readonly blocks: OpenBlock[] = [];

  constructor(private readonly onDelta: DeltaListener) {}

  open(kind: OpenBlock["kind"], fields: Partial<OpenBlock> = {}): OpenBlock {
    const block = { text: "", ...fields, kind };
    this.blocks.push(block);
    return block;
  }

  append(block: OpenBlock, text: string): void | Promise<void> {
    block.text += text;
    const { kind, name = "" } = block;
    if (text) return this.onDelta(kind === "tool_call" ? { kind, name, text } : { kind, text });
  }

  /** For providers whose input count includes the cached tokens. */
  countInclusive(prompt: number, output: number, cacheRead = 0, cacheWrite = 0): void {
    this.count(Math.max(0, prompt - cacheRead - cacheWrite), output, cacheRead, cacheWrite);
  }

  count(inputTokens: number, outputTokens: number, cacheReadTokens: number, cacheWriteTokens: number): void {
    this.usage = {
      inputTokens,
      outputTokens,
      ...(cacheReadTokens > 0 && { cacheReadTokens }),
      ...(cacheWriteTokens > 0 && { cacheWriteTokens }),
    };
  }

  finish(stop: ModelReply["stop"]): ModelReply {
    const blocks = this.blocks
      .filter((block) => block.text || block.kind === "tool_call" || block.signature || block.native)
      .map((block, index, all) => close(block, stop === "length" && index === all.length - 1));
    return { blocks, stop, ...(this.usage && { usage: this.usage }) };
  }
}

function close({ kind, text, id, name, signature, native }: OpenBlock, wasCut: boolean): AssistantBlock {
  const data = native && { native };
  if (kind === "tool_call") return { kind, id: id ?? "", name: name ?? "", ...parseArguments(text, wasCut), ...data };
  return { kind, text, ...(signature && { signature }), ...data };
}

/** Strict, because repaired JSON would write half a file. */
function parseArguments(text: string, wasCut: boolean): Pick<ToolCallBlock, "input" | "malformed"> {
  const json = text.trim();
  if (!json && !wasCut) return { input: {} };
  const input = parseJson(json);
  if (isObject(input)) return { input };
  const endsEarly = input === undefined && (wasCut || (json.startsWith("{") && !json.endsWith("}")));
  return { input: {}, malformed: endsEarly ? "cut_off" : "not_an_object" };
}
