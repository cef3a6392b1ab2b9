import type { ModelRequest } from "../../../ports/model.js";
import { declined } from "../failures.js";
import type { CallContext, Ending } from "../provider-call.js";
import type { OpenBlock, ReplyDraft } from "../reply-draft.js";
import type { ServerEvents } from "../server-events.js";
import { geminiName, type Part } from "./request.js";

interface Chunk {
  readonly error?: unknown;
  readonly modelVersion?: string;
  readonly promptFeedback?: { readonly blockReason?: string };
  readonly candidates?: readonly { content?: { parts?: readonly Part[] }; finishReason?: string }[];
  readonly usageMetadata?: {
    readonly promptTokenCount?: number;
    readonly cachedContentTokenCount?: number;
    readonly candidatesTokenCount?: number;
    readonly thoughtsTokenCount?: number;
  };
}

const STOPS: Readonly<Record<string, Ending>> = { STOP: "end", MAX_TOKENS: "length", CONTINUATION: "length" };
const BLOCKED = /SAFETY|RECITATION|BLOCKLIST|PROHIBITED|SPII|LANGUAGE/;

export async function readGeminiStream(events: ServerEvents, draft: ReplyDraft, context: CallContext): Promise<Ending> {
  let current: OpenBlock | undefined;
  let finish: string | undefined;
  for await (const arrived of events) {
    for (const { data } of arrived) {
      const { error, promptFeedback, candidates, modelVersion, usageMetadata: usage }: Chunk = JSON.parse(data);
      draft.model ||= modelVersion;
      if (usage?.promptTokenCount !== undefined) {
        const output = (usage.candidatesTokenCount ?? 0) + (usage.thoughtsTokenCount ?? 0);
        draft.countInclusive(usage.promptTokenCount, output, usage.cachedContentTokenCount);
      }
      if (error) return { body: data };
      if (promptFeedback?.blockReason) return declined(context, promptFeedback.blockReason);
      for (const part of candidates?.[0]?.content?.parts ?? []) {
        if (!part.functionCall && !part.text && !part.thoughtSignature) continue;
        current = blockFor(part, current, draft, context.request);
        if (part.thoughtSignature) current.native = { thoughtSignature: part.thoughtSignature };
        draft.append(current, part.text ?? "");
      }
      finish = candidates?.[0]?.finishReason ?? finish;
    }
  }
  if (!finish) return undefined;
  // The other finish reasons, such as a malformed call, are mistakes by the model.
  return (
    STOPS[finish] ?? (BLOCKED.test(finish) ? declined(context, finish) : { body: `the reply ended with ${finish}` })
  );
}

/** A signature must be replayed on the part that it came with, so a block holds at most one. */
function blockFor(part: Part, current: OpenBlock | undefined, draft: ReplyDraft, { tools }: ModelRequest): OpenBlock {
  if (part.functionCall) {
    const { id, name, args = {} } = part.functionCall;
    const tool = tools.find((offered) => geminiName(offered.name) === name);
    return draft.open("tool_call", { id, name: tool?.name ?? name, input: args });
  }
  const kind = part.thought ? "thinking" : "text";
  if (current?.kind === kind && !(current.native && part.thoughtSignature)) return current;
  // Blank text would be dropped from the history, and its signature with it.
  return draft.open(part.text ? kind : "thinking");
}
