import { isObject, parseJson } from "../../domain/json.js";
import type { AssistantBlock, JsonObject, ToolCallBlock, Usage } from "../../ports/message.js";
import type { DeltaListener, ModelReply } from "../../ports/model.js";
import { type Piece, ThinkTagSplitter } from "./think-tags.js";

const PIECES_IN_A_JOIN = 256;

/** A block that is still arriving. A call's `text` is its arguments. */
export class OpenBlock {
  id?: string;
  name?: string;
  signature?: string;
  native?: JsonObject;
  /** A call's arguments, if they came already parsed. */
  input?: unknown;
  /** Set on a call whose `text` is its one argument, and not JSON. */
  isFreeform?: boolean;
  #joined = "";
  /** Adding each piece to a string would keep it in memory, along with the chunk that it was cut from. */
  #pieces: string[] = [];

  constructor(readonly kind: AssistantBlock["kind"]) {}

  get text(): string {
    this.#join();
    return this.#joined;
  }

  set text(text: string) {
    this.#joined = text;
    this.#pieces = [];
  }

  add(piece: string): void {
    if (this.#pieces.push(piece) === PIECES_IN_A_JOIN) this.#join();
  }

  #join(): void {
    this.text = this.#joined + this.#pieces.join("");
  }
}

/** Collects a streamed reply, whatever its protocol. */
export class ReplyDraft {
  usage: Usage | undefined;
  model: string | undefined;
  private readonly blocks: OpenBlock[] = [];
  private readonly unannounced: { readonly block: OpenBlock; readonly pieces: string[] }[] = [];

  /** The reply's first text block, for as long as it could still begin with a thinking tag. */
  private tagged:
    | { readonly text: OpenBlock; readonly thinking: OpenBlock; readonly tags: ThinkTagSplitter }
    | undefined;

  constructor(
    private readonly onDelta: DeltaListener,
    private expectsThinkTags: boolean,
  ) {}

  get isEmpty(): boolean {
    return this.blocks.length === 0;
  }

  open(kind: OpenBlock["kind"], fields: Partial<OpenBlock> = {}): OpenBlock {
    const block = Object.assign(new OpenBlock(kind), fields);
    if (kind === "text" && this.expectsThinkTags) {
      this.expectsThinkTags = false;
      this.tagged = { text: block, thinking: this.open("thinking"), tags: new ThinkTagSplitter() };
    }
    this.blocks.push(block);
    return block;
  }

  append(block: OpenBlock, text: string): void {
    if (block === this.tagged?.text && !this.tagged.tags.isDone) this.addPieces(this.tagged.tags.push(text));
    else this.add(block, text);
  }

  /** Completes a block from its final text, whether or not all of its deltas arrived. */
  complete(block: OpenBlock, whole: string): void {
    const tags = block === this.tagged?.text ? this.tagged.tags : undefined;
    if (!block.text && !tags?.hasBegun) this.append(block, whole);
    else if (!tags || tags.isUntagged) block.text = whole || block.text;
  }

  /** Passes on what has been appended since the last time, as one delta for each block. */
  async announce(): Promise<void> {
    for (const { block, pieces } of this.unannounced.splice(0)) {
      const { kind, name = "" } = block;
      const text = pieces.join("");
      await this.onDelta(kind === "tool_call" ? { kind, name, text } : { kind, text });
    }
  }

  private add(block: OpenBlock, text: string): void {
    if (!text) return;
    block.add(text);
    const last = this.unannounced.at(-1);
    if (last?.block === block) last.pieces.push(text);
    else this.unannounced.push({ block, pieces: [text] });
  }

  private addPieces(pieces: readonly Piece[]): void {
    for (const { kind, text } of pieces) if (this.tagged) this.add(this.tagged[kind], text);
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

  async finish(stop: ModelReply["stop"]): Promise<ModelReply> {
    if (this.tagged) this.addPieces([this.tagged.tags.flush()]);
    await this.announce();
    const blocks = this.blocks
      .filter((block) => block.text || block.kind === "tool_call" || block.signature || block.native)
      .map((block, index, all) => close(block, stop === "length" && index === all.length - 1));
    return { blocks, stop, ...(this.usage && { usage: this.usage }), ...(this.model && { model: this.model }) };
  }
}

function close(block: OpenBlock, wasCut: boolean): AssistantBlock {
  const { kind, text, id, name, signature, native } = block;
  const data = native && { native };
  if (kind === "tool_call") return { kind, id: id ?? "", name: name ?? "", ...argumentsOf(block, wasCut), ...data };
  return { kind, text, ...(signature && { signature }), ...data };
}

/** Parses a call's arguments strictly, because repaired JSON could write half a file. */
function argumentsOf(call: OpenBlock, wasCut: boolean): Pick<ToolCallBlock, "input" | "malformed"> {
  if (call.isFreeform) return wasCut ? { input: {}, malformed: "cut_off" } : { input: { input: call.text } };
  const json = call.text.trim();
  if (!json && call.input === undefined && !wasCut) return { input: {} };
  const parsed = json ? parseJson(json) : call.input;
  // Some servers encode the arguments twice.
  const input = typeof parsed === "string" ? (parseJson(parsed) ?? parsed) : parsed;
  if (isObject(input)) return { input };
  const endsEarly = input === undefined && (wasCut || (json.startsWith("{") && !json.endsWith("}")));
  return { input: {}, malformed: endsEarly ? "cut_off" : "not_an_object" };
}
