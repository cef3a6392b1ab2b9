import { parseJson } from "../../../domain/json.js";
import type { OpenBlock, ReplyDraft } from "../reply-draft.js";

const REASONING_FIELDS = ["reasoning_content", "reasoning", "reasoning_text"] as const;

interface CallDelta {
  readonly index?: number | null;
  readonly id?: string | null;
  readonly function?: { readonly name?: string | null; readonly arguments?: unknown } | null;
  readonly extra_content?: unknown;
}

type ReasoningDetail = { type?: string; index?: number; text?: string; summary?: string; signature?: string };

export type Delta = { readonly [field in (typeof REASONING_FIELDS)[number] | "content" | "refusal"]?: unknown } & {
  readonly reasoning_details?: readonly ReasoningDetail[] | null;
  readonly tool_calls?: readonly CallDelta[] | null;
};

/** Builds one reply from its deltas, however the server divides and labels them. */
export class ChatMessage {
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
    for (const call of delta.tool_calls ?? []) await this.addToCall(call);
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

  private addToCall(delta: CallDelta): void | Promise<void> {
    const call = this.continued(delta) ?? this.draft.open("tool_call");
    if (!this.calls.includes(call)) this.calls.push(call);
    if (typeof delta.index === "number") this.callsByIndex.set(delta.index, call);
    call.id ||= delta.id ?? undefined;
    call.name ||= delta.function?.name ?? undefined;
    const piece = delta.function?.arguments ?? "";
    if (delta.extra_content) call.native = { extraContent: delta.extra_content };
    return this.draft.append(call, typeof piece === "string" ? piece : JSON.stringify(piece));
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
  return json.trimEnd().endsWith("}") && parseJson(json) !== undefined;
}
