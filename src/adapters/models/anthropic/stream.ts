import type {
  ContentBlock,
  MessageDeltaUsage,
  RawContentBlockDelta,
  RawMessageDeltaEvent,
  RawMessageStreamEvent,
} from "@anthropic-ai/sdk/resources/messages";
import { declined } from "../failures.js";
import type { CallContext, Ending } from "../provider-call.js";
import type { OpenBlock, ReplyDraft } from "../reply-draft.js";
import type { ServerEvents } from "../server-events.js";

/** A piece of text with no escapes, as Anthropic writes it. The API pads its events with spaces. */
const PLAIN_TEXT_DELTA =
  /^\{"type":"content_block_delta","index":(\d+),"delta":\{"type":"text_delta","text":"([^"\\]*)"\} *\} *$/;

export async function readMessagesStream(
  events: ServerEvents,
  draft: ReplyDraft,
  context: CallContext,
): Promise<Ending> {
  // Some servers open a block before they close the last one.
  const blocks = new Map<number, OpenBlock | undefined>();
  let messageId: string | undefined;
  let last: RawMessageDeltaEvent["delta"] | undefined;

  for await (const arrived of events) {
    for (const { event: name, data } of arrived) {
      if (name === "error") return { body: data };
      if (name === undefined || name === "ping") continue;
      const event = parseEvent(data);
      if (event.type === "content_block_delta") {
        const block = blocks.get(event.index);
        if (block) extend(block, event.delta, draft);
      } else if (event.type === "content_block_start") {
        const start = event.content_block;
        const block = open(start, draft);
        blocks.set(event.index, block);
        if (block && start.type === "text") draft.append(block, start.text ?? "");
        if (block && start.type === "thinking") draft.append(block, start.thinking ?? "");
        if (block && start.type === "tool_use" && Object.keys(start.input ?? {}).length > 0) block.input = start.input;
      } else if (event.type === "message_start") {
        // A proxy that fails over may continue with a different reply, whose blocks must not be mixed with the first's.
        if (!draft.isEmpty && event.message.id !== messageId) return undefined;
        messageId = event.message.id;
        draft.model = event.message.model;
        count(event.message.usage, draft);
      } else if (event.type === "message_delta") {
        count(event.usage, draft);
        last = event.delta;
      } else if (event.type === "message_stop") {
        return endingOf(last, context);
      }
    }
  }
  return undefined;
}

/** Most of a long reply is plain text, which takes half as long to match as to parse. */
function parseEvent(data: string): RawMessageStreamEvent {
  const plain = PLAIN_TEXT_DELTA.exec(data);
  if (!plain) return JSON.parse(data);
  return { type: "content_block_delta", index: Number(plain[1]), delta: { type: "text_delta", text: plain[2] ?? "" } };
}

function open(start: ContentBlock, draft: ReplyDraft): OpenBlock | undefined {
  switch (start.type) {
    case "text":
      return draft.open("text");
    case "thinking":
      return draft.open("thinking", { signature: start.signature });
    case "redacted_thinking":
      return draft.open("thinking", { native: { redacted: start.data } });
    case "tool_use":
      return draft.open("tool_call", { id: start.id, name: start.name });
    default:
      return undefined;
  }
}

function extend(block: OpenBlock, delta: RawContentBlockDelta, draft: ReplyDraft): void {
  if (delta.type === "text_delta") draft.append(block, delta.text);
  else if (delta.type === "thinking_delta") draft.append(block, delta.thinking);
  else if (delta.type === "input_json_delta") draft.append(block, delta.partial_json);
  else if (delta.type === "signature_delta") block.signature = (block.signature ?? "") + delta.signature;
}

/** Counts are running totals, and a later event may leave some out. */
function count(usage: Partial<MessageDeltaUsage> | undefined, draft: ReplyDraft): void {
  if (!usage) return;
  const before = draft.usage;
  draft.count(
    usage.input_tokens ?? before?.inputTokens ?? 0,
    usage.output_tokens ?? before?.outputTokens ?? 0,
    usage.cache_read_input_tokens ?? before?.cacheReadTokens ?? 0,
    usage.cache_creation_input_tokens ?? before?.cacheWriteTokens ?? 0,
  );
}

function endingOf(last: RawMessageDeltaEvent["delta"] | undefined, context: CallContext): Ending {
  switch (last?.stop_reason) {
    case "max_tokens":
      return "length";
    case "pause_turn":
      return "pause";
    case "refusal":
      return declined(context, last.stop_details?.explanation ?? last.stop_details?.category ?? "refusal");
    case "model_context_window_exceeded":
      return { kind: "overflow", message: `the reply of ${context.card.id} ran past its context window` };
    case "schema_enforcement_failed":
      return { kind: "transient", message: `${context.card.id} wrote a reply that broke a tool's schema` };
    default:
      return "end";
  }
}
