import type { Attempt, Ending } from "../exchange.js";
import { declined } from "../failures.js";
import type { OpenBlock, ReplyDraft } from "../reply-draft.js";

// Compatible servers omit and add fields freely, so these types say what arrives, not what OpenAI documents.

const REASONING_FIELDS = ["reasoning_content", "reasoning", "reasoning_text"] as const;

interface CallDelta {
  readonly index?: number | null;
  readonly id?: string | null;
  readonly function?: { readonly name?: string | null; readonly arguments?: unknown } | null;
  readonly extra_content?: unknown;
}

type ReasoningDetail = { type?: string; index?: number; text?: string; summary?: string; signature?: string };

type Delta = { readonly [field in (typeof REASONING_FIELDS)[number] | "content" | "refusal"]?: unknown } & {
  readonly reasoning_details?: readonly ReasoningDetail[] | null;
  readonly tool_calls?: readonly CallDelta[] | null;
};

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

class ChatMessage {
  private text: OpenBlock | undefined;
  private thinking: OpenBlock | undefined;
  private readonly details: ReasoningDetail[] = [];
  private readonly calls: OpenBlock[] = [];
  private readonly callsByIndex = new Map<number, OpenBlock>();

  constructor(private readonly draft: ReplyDraft) {}

  async add(delta: Delta): Promise<void> {
    const field = REASONING_FIELDS.find((name) => delta[name] && typeof delta[name] === "string");
    if (field) {
      this.thinking ??= this.draft.open("thinking", { native: { field } });
      await this.draft.append(this.thinking, String(delta[field]));
    }
    for (const detail of delta.reasoning_details ?? []) this.addDetail(detail);

    const text = delta.content || delta.refusal;
    if (text && typeof text === "string") {
      this.text ??= this.draft.open("text");
      await this.draft.append(this.text, text);
    }
    for (const call of delta.tool_calls ?? []) this.addToCall(call);
  }

  /** The pieces of one detail are joined, because its signature covers the whole. */
  private addDetail(detail: ReasoningDetail): void {
    this.thinking ??= this.draft.open("thinking");
    this.thinking.native = { details: this.details };
    const last = this.details.at(-1);
    if (!last || last.type !== detail.type || last.index !== detail.index || detail.type === "reasoning.encrypted") {
      this.details.push({ ...detail });
      return;
    }
    for (const key of ["text", "summary", "signature"] as const) {
      if (detail[key]) last[key] = (last[key] ?? "") + detail[key];
    }
  }

  private addToCall(delta: CallDelta): void {
    const call = this.continued(delta) ?? this.draft.open("tool_call");
    if (!this.calls.includes(call)) this.calls.push(call);
    if (typeof delta.index === "number") this.callsByIndex.set(delta.index, call);
    call.id ||= delta.id ?? undefined;
    call.name ||= delta.function?.name ?? undefined;
    const piece = delta.function?.arguments ?? "";
    call.text += typeof piece === "string" ? piece : JSON.stringify(piece);
    if (delta.extra_content) call.native = { extraContent: delta.extra_content };
  }

  /** The call that a delta adds to, unless it starts one. */
  private continued({ id, index, function: part }: CallDelta): OpenBlock | undefined {
    const call = typeof index === "number" ? this.callsByIndex.get(index) : this.calls.at(-1);
    if (id && call?.id && id !== call.id) return this.calls.find((earlier) => earlier.id === id);
    if (id || !part?.name || !call?.name) return call;
    // With no id to go by, a name starts the next call, unless the server repeats it on each piece of one.
    const isRepeat = part.name === call.name && (!isWhole(call.text) || (typeof index === "number" && !part.arguments));
    return isRepeat ? call : undefined;
  }
}

function isWhole(json: string): boolean {
  if (!json.trimEnd().endsWith("}")) return false;
  try {
    JSON.parse(json);
    return true;
  } catch {
    return false;
  }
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
