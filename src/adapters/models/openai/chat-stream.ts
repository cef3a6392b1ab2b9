import type { Attempt, Ending } from "../exchange.js";
import { declined } from "../failures.js";
import type { ReplyDraft } from "../reply-draft.js";
import { ChatMessage, type Delta } from "./chat-message.js";

// Compatible servers omit and add fields freely, so these types say what arrives, not what OpenAI documents.

interface ChatUsage {
  readonly prompt_tokens?: number;
  readonly completion_tokens?: number;
  readonly total_tokens?: number;
  readonly cached_tokens?: number;
  readonly prompt_cache_hit_tokens?: number;
  readonly prompt_tokens_details?: { readonly cached_tokens?: number; readonly cache_write_tokens?: number } | null;
}

interface Chunk {
  readonly error?: unknown;
  readonly usage?: ChatUsage | null;
  readonly choices?: readonly { delta?: Delta | null; finish_reason?: string | null; usage?: ChatUsage }[] | null;
}

export async function readChatStream(
  events: AsyncIterable<string>,
  draft: ReplyDraft,
  attempt: Attempt,
): Promise<Ending> {
  const message = new ChatMessage(draft);
  let finish: string | undefined;
  for await (const data of events) {
    if (data.startsWith("[DONE]")) return endingOf(finish ?? "stop", attempt);
    const chunk: Chunk = JSON.parse(data);
    const choice = chunk.choices?.[0];
    const usage = chunk.usage ?? choice?.usage;
    if (usage) count(usage, draft);
    if (chunk.error) return { body: data };
    if (choice?.delta) await message.add(choice.delta);
    finish = choice?.finish_reason || finish;
  }
  return finish === undefined ? undefined : endingOf(finish, attempt);
}

function count(usage: ChatUsage, draft: ReplyDraft): void {
  const prompt = usage.prompt_tokens ?? 0;
  const details = usage.prompt_tokens_details;
  // Some servers count reasoning in the total alone.
  const output = Math.max(usage.completion_tokens ?? 0, (usage.total_tokens ?? 0) - prompt);
  const cached = details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens ?? 0;
  draft.countInclusive(prompt, output, cached, details?.cache_write_tokens ?? 0);
}

function endingOf(finish: string, attempt: Attempt): Ending {
  if (finish === "content_filter") return declined(attempt, "content filter");
  if (finish.endsWith("error")) return { body: `the reply ended with "${finish}"` };
  return finish === "length" ? "length" : "end";
}
