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

export async function readMessagesStream(
  events: AsyncIterable<RawMessageStreamEvent>,
  draft: ReplyDraft,
  context: CallContext,
): Promise<Ending> {
  // Some servers open a block before they close the last one.
  const blocks = new Map<number, OpenBlock | undefined>();
  let messageId: string | undefined;
  let last: RawMessageDeltaEvent["delta"] | undefined;

  for await (const event of events) {
    if (event.type === "content_block_delta") {
      const block = blocks.get(event.index);
      // The await is conditional, because awaiting every delta slows a long reply.
      const wait = block && extend(block, event.delta, draft);
      if (wait) await wait;
    } else if (event.type === "content_block_start") {
      const start = event.content_block;
      const block = open(start, draft);
      blocks.set(event.index, block);
      if (block && start.type === "text") await draft.append(block, start.text ?? "");
      if (block && start.type === "thinking") await draft.append(block, start.thinking ?? "");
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
  return undefined;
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

function extend(block: OpenBlock, delta: RawContentBlockDelta, draft: ReplyDraft): void | Promise<void> {
  if (delta.type === "text_delta") return draft.append(block, delta.text);
  if (delta.type === "thinking_delta") return draft.append(block, delta.thinking);
  if (delta.type === "input_json_delta") return draft.append(block, delta.partial_json);
  if (delta.type === "signature_delta") block.signature = (block.signature ?? "") + delta.signature;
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
