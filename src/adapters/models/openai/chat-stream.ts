import { parseJson } from "../../../domain/json.js";
import { declined } from "../failures.js";
import type { CallContext, Ending } from "../provider-call.js";
import type { OpenBlock, ReplyDraft } from "../reply-draft.js";
import type { ServerEvents } from "../server-events.js";

const REASONING_FIELDS = ["reasoning_content", "reasoning", "reasoning_text"] as const;

// Compatible servers omit and add fields freely, so these types say what arrives, not what OpenAI documents.

interface CallDelta {
  readonly index?: number | null;
  readonly id?: string | null;
  readonly function?: { readonly name?: string | null; readonly arguments?: unknown } | null;
  readonly extra_content?: unknown;
}

/** Mistral and Databricks send `content` as a list of these. */
type ContentPart =
  | string
  | null
  | undefined
  | readonly ContentPart[]
  | { readonly [field in "text" | "refusal" | "thinking" | "summary"]?: ContentPart };

type ReasoningDetail = { type?: string; index?: number; text?: string; summary?: string; signature?: string };

type Delta = { readonly [field in (typeof REASONING_FIELDS)[number] | "content" | "refusal"]?: unknown } & {
  readonly reasoning_details?: readonly ReasoningDetail[] | null;
  readonly tool_calls?: readonly CallDelta[] | null;
};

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
  readonly model?: string;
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

export async function readChatStream(events: ServerEvents, draft: ReplyDraft, context: CallContext): Promise<Ending> {
  const message = new ChatMessage(draft);
  let finish: string | undefined;
  for await (const arrived of events) {
    for (const { data } of arrived) {
      if (data.startsWith("[DONE]")) return endingOf(finish ?? "stop", message, context);
      const chunk: Chunk = JSON.parse(data);
      draft.model ||= chunk.model;
      const choice = chunk.choices?.[0];
      const usage = chunk.usage ?? choice?.usage ?? chunk.x_groq?.usage;
      const native = choice?.native_finish_reason ?? "";
      const isHidden = BROKE_OFF.test(native) || CUT_OFF.test(native);
      finish = (isHidden ? native : choice?.finish_reason) || finish;
      if (usage) count(usage, finish === "length", draft);
      if (chunk.error) return { body: data };
      if (choice?.delta) message.add(choice.delta);
    }
  }
  return finish === undefined ? undefined : endingOf(finish, message, context);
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

function endingOf(finish: string, { isRefusal }: ChatMessage, context: CallContext): Ending {
  if (isRefusal) return declined(context, "refusal");
  if (FILTERED.test(finish)) return declined(context, finish.replaceAll("_", " "));
  if (BROKE_OFF.test(finish) || finish.includes("context")) return { body: `the reply ended with "${finish}"` };
  return CUT_OFF.test(finish) ? "length" : "end";
}

/** Builds one reply from its deltas, however the server divides and labels them. */
class ChatMessage {
  /** Whether its text came in the field for refusals, after which the finish reason is the usual `stop`. */
  isRefusal = false;
  private text: OpenBlock | undefined;
  private thinking: OpenBlock | undefined;
  private readonly details: ReasoningDetail[] = [];
  private readonly calls: OpenBlock[] = [];
  private readonly callsByIndex = new Map<number, OpenBlock>();

  constructor(private readonly draft: ReplyDraft) {}

  add(delta: Delta): void {
    const field = REASONING_FIELDS.find((name) => delta[name] && typeof delta[name] === "string");
    if (field) {
      this.thinking ??= this.draft.open("thinking", { native: { field } });
      this.draft.append(this.thinking, String(delta[field]));
    }
    for (const detail of delta.reasoning_details ?? []) {
      this.thinking ??= this.draft.open("thinking");
      this.thinking.native = { details: this.details };
      this.addDetail(detail);
      if (!field) this.draft.append(this.thinking, detail.text ?? detail.summary ?? "");
    }

    const content = delta.content || delta.refusal;
    if (content && !delta.content) this.isRefusal = true;
    if (content && typeof content === "string") this.addText(content);
    else if (content) for (const part of [content].flat() as ContentPart[]) this.addPart(part);
    for (const call of delta.tool_calls ?? []) this.addToCall(call);
  }

  private addText(text: string): void {
    this.text ??= this.draft.open("text");
    this.draft.append(this.text, text);
  }

  private addPart(part: ContentPart): void {
    const { type } = Object(part);
    if (type === "refusal") this.isRefusal = true;
    if (/thinking|reasoning/.test(type)) {
      this.thinking ??= this.draft.open("thinking");
      this.draft.append(this.thinking, textIn(part));
    } else {
      this.addText(textIn(part));
    }
  }

  /** Fragments of one reasoning detail are joined, because its signature covers the whole text. */
  private addDetail(detail: ReasoningDetail): void {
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
    if (delta.extra_content) call.native = { extraContent: delta.extra_content };
    if (typeof piece === "string") this.draft.append(call, piece);
    else call.input = piece;
  }

  /** The open call that a delta continues. Undefined if the delta starts a new call. */
  private continued({ id, index, function: part }: CallDelta): OpenBlock | undefined {
    const call = typeof index === "number" ? this.callsByIndex.get(index) : this.calls.at(-1);
    if (id && call?.id && id !== call.id) return this.calls.find((earlier) => earlier.id === id);
    if (id || !part?.name || !call?.name) return call;
    // Without an id, a name starts a new call, unless the server repeats the name in every delta of a call.
    const isRepeat = part.name === call.name && (!isWhole(call) || (typeof index === "number" && !part.arguments));
    return isRepeat ? call : undefined;
  }
}

function isWhole({ text, input }: OpenBlock): boolean {
  return input !== undefined || (text.trimEnd().endsWith("}") && parseJson(text) !== undefined);
}

function textIn(part: ContentPart): string {
  if (!part || typeof part !== "object") return part ?? "";
  if ("length" in part) return part.map(textIn).join("");
  return textIn(part.text ?? part.refusal ?? part.thinking ?? part.summary);
}
