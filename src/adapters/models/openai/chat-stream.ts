import { declined } from "../failures.js";
import type { CallContext, Ending } from "../provider-call.js";
import type { ReplyDraft } from "../reply-draft.js";
import { ChatMessage, type Delta } from "./chat-message.js";

// Compatible servers omit and add fields freely, so these types say what arrives, not what OpenAI documents.

interface ChatUsage {
  readonly prompt_tokens?: number;
  readonly completion_tokens?: number;
  readonly total_tokens?: number;
  readonly completion_tokens_details?: { readonly reasoning_tokens?: number } | null;
  readonly cached_tokens?: number;
  readonly prompt_cache_hit_tokens?: number;
  readonly prompt_tokens_details?: { readonly cached_tokens?: number; readonly cache_write_tokens?: number } | null;
}

interface Chunk {
  readonly error?: unknown;
  readonly usage?: ChatUsage | null;
  readonly x_groq?: { readonly usage?: ChatUsage } | null;
  readonly choices?: readonly Choice[] | null;
}

interface Choice {
  readonly delta?: Delta | null;
  readonly finish_reason?: string | null;
  /** The upstream provider's own finish reason, as a proxy passes it on. */
  readonly native_finish_reason?: string | null;
  readonly usage?: ChatUsage;
}

const BROKE_OFF = /error$|insufficient_system_resource|malformed|timeout|^abort/i;
const CUT_OFF = /length|max_(output_)?tokens/i;
const FILTERED = /content_filter|refusal|sensitive|safety/i;

export async function readChatStream(
  events: AsyncIterable<string>,
  draft: ReplyDraft,
  context: CallContext,
): Promise<Ending> {
  const message = new ChatMessage(draft);
  let finish: string | undefined;
  for await (const data of events) {
    if (data.startsWith("[DONE]")) return endingOf(finish ?? "stop", context);
    const chunk: Chunk = JSON.parse(data);
    const choice = chunk.choices?.[0];
    const usage = chunk.usage ?? choice?.usage ?? chunk.x_groq?.usage;
    const native = choice?.native_finish_reason ?? "";
    const isHidden = BROKE_OFF.test(native) || CUT_OFF.test(native);
    finish = (isHidden ? native : choice?.finish_reason) || finish;
    if (usage) count(usage, finish === "length", draft);
    if (chunk.error) return { body: data };
    if (choice?.delta) await message.add(choice.delta);
  }
  return finish === undefined ? undefined : endingOf(finish, context);
}

function count(usage: ChatUsage, wasCut: boolean, draft: ReplyDraft): void {
  const prompt = usage.prompt_tokens ?? 0;
  const details = usage.prompt_tokens_details;
  // Some servers count reasoning only in the total, and some nowhere. A cut-off reply's count is already complete.
  const counted = Math.max(usage.completion_tokens ?? 0, (usage.total_tokens ?? 0) - prompt);
  const reasoning = usage.completion_tokens_details?.reasoning_tokens ?? 0;
  const output = reasoning > counted && !wasCut ? counted + reasoning : counted;
  const cached = details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens ?? 0;
  draft.countInclusive(prompt, output, cached, details?.cache_write_tokens ?? 0);
}

function endingOf(finish: string, context: CallContext): Ending {
  if (FILTERED.test(finish)) return declined(context, finish.replaceAll("_", " "));
  if (BROKE_OFF.test(finish) || finish.includes("context")) return { body: `the reply ended with "${finish}"` };
  return CUT_OFF.test(finish) ? "length" : "end";
}
