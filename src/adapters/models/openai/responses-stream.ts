import type { Response, ResponseOutputItem, ResponseStreamEvent } from "openai/resources/responses/responses";
import { isTooDeep, parseObject } from "../../../domain/json.js";
import { declined } from "../failures.js";
import type { CallContext, Ending } from "../provider-call.js";
import type { OpenBlock, ReplyDraft } from "../reply-draft.js";
import type { ServerEvents } from "../server-events.js";

type Kind = OpenBlock["kind"];

const ITEM_KINDS: Readonly<Record<string, Kind>> = {
  message: "text",
  reasoning: "thinking",
};
const DELTA_KINDS: Readonly<Record<string, Kind>> = {
  "response.output_text.delta": "text",
  "response.refusal.delta": "text",
  "response.reasoning_summary_text.delta": "thinking",
  "response.reasoning_text.delta": "thinking",
  "response.function_call_arguments.delta": "tool_call",
  "response.custom_tool_call_input.delta": "tool_call",
};

export async function readResponsesStream(
  events: ServerEvents,
  draft: ReplyDraft,
  context: CallContext,
): Promise<Ending> {
  const output = new OutputItems(draft);
  for await (const arrived of events) {
    for (const { data } of arrived) {
      if (data.startsWith("[DONE]")) return undefined;
      const event: ResponseStreamEvent = JSON.parse(data);
      if ("response" in event) draft.model ||= event.response?.model;
      const deltaKind = DELTA_KINDS[event.type];
      if (deltaKind && "delta" in event && "item_id" in event) {
        draft.append(output.block(deltaKind, event.item_id, event.output_index), event.delta);
      } else if (event.type === "response.reasoning_summary_part.added" && event.summary_index > 0) {
        draft.append(output.block("thinking", event.item_id, event.output_index), "\n\n");
      } else if (event.type === "response.output_item.added") {
        output.blockOf(event.item, event.output_index);
      } else if (event.type === "response.output_item.done") {
        output.complete(event.item, event.output_index);
      } else if (event.type === "response.completed" || event.type === "response.incomplete") {
        count(event.response, draft);
        // Azure gives the encrypted reasoning only here.
        for (const [index, item] of (event.response.output ?? []).entries()) output.complete(item, index);
        return output.hasRefusal ? declined(context, "refusal") : endingOf(event.response, context);
      } else if (event.type === "response.failed") {
        count(event.response, draft);
        return { body: JSON.stringify(event.response.error ?? "the response failed") };
      } else if (event.type === "error" || "error" in event) {
        return { body: data };
      }
    }
  }
  return undefined;
}

/** Tracks output items by index, or by id if the server omits indexes. */
class OutputItems {
  /** Whether a message has a refusal among its parts. The response still counts as completed. */
  hasRefusal = false;
  private readonly blocks = new Map<string | number, OpenBlock>();

  constructor(private readonly draft: ReplyDraft) {}

  block(kind: Kind, id: string | undefined, index: number | undefined): OpenBlock {
    const known = this.blocks.get(id ?? -1) ?? this.blocks.get(index ?? -1);
    if (known?.kind === kind) return known;
    const block = this.draft.open(kind);
    for (const key of [id, index]) if (key !== undefined) this.blocks.set(key, block);
    return block;
  }

  blockOf(item: ResponseOutputItem, index: number | undefined): OpenBlock | undefined {
    if (item.type !== "function_call" && item.type !== "custom_tool_call") {
      const kind = ITEM_KINDS[item.type];
      return kind && this.block(kind, item.id ?? undefined, index);
    }
    const call = this.block("tool_call", item.id ?? item.call_id, index);
    return Object.assign(call, { id: item.call_id, name: item.name, isFreeform: item.type === "custom_tool_call" });
  }

  /** The finished item overrides its deltas, and some servers send no deltas before it. */
  complete(item: ResponseOutputItem, index: number | undefined): void {
    const block = this.blockOf(item, index);
    if (!block) return;
    if (item.type === "function_call") {
      block.text = item.arguments || block.text;
      if (item.id) block.native = { id: item.id, ...rawArguments(block.text) };
    } else if (item.type === "custom_tool_call") {
      block.text = item.input || block.text;
      if (item.id) block.native = { id: item.id, freeform: true };
    } else if (item.type === "message") {
      const parts = item.content.map((part) => (part.type === "refusal" ? part.refusal : part.text));
      this.hasRefusal ||= item.content.some(({ type }) => type === "refusal");
      this.draft.complete(block, parts.join(""));
      if (block.text) block.native = { id: item.id, ...(item.phase && { phase: item.phase }) };
    } else if (item.type === "reasoning") {
      const { type, id, summary = [], content, encrypted_content } = item;
      if (!block.text) this.draft.append(block, summary.map(({ text }) => text).join("\n\n"));
      // Nothing is stored at the server, so an id alone could not be replayed.
      if (encrypted_content || content?.length) {
        block.native ??= { reasoning: { type, id, summary, encrypted_content, ...(content?.length && { content }) } };
      }
    }
  }
}

/** Keeps the raw arguments if serialising would change them, since the API could take that for an edited history. */
function rawArguments(text: string): { arguments?: string } {
  const input = parseObject(text);
  return input && !isTooDeep(input) && text.isWellFormed() && JSON.stringify(input) !== text ? { arguments: text } : {};
}

function count({ usage }: Response, draft: ReplyDraft): void {
  if (!usage) return;
  const details: { cached_tokens?: number; cache_write_tokens?: number } = usage.input_tokens_details ?? {};
  draft.countInclusive(usage.input_tokens, usage.output_tokens, details.cached_tokens, details.cache_write_tokens);
}

function endingOf(response: Response & { readonly end_turn?: boolean }, context: CallContext): Ending {
  const { status, incomplete_details, usage } = response;
  if (incomplete_details?.reason === "content_filter") return declined(context, "content filter");
  // llama.cpp calls a reply complete even when the limit ended it.
  if (status === "incomplete" || usage?.output_tokens === context.request.maxTokens) return "length";
  return response.end_turn === false ? "pause" : "end";
}
