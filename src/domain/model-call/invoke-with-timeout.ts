import type { Clock } from "../../ports/clock.js";
import type { AssistantBlock, Usage } from "../../ports/message.js";
import type { DeltaListener, ModelFailure, ModelGateway, ModelReply, ModelRequest } from "../../ports/model.js";
import type { Result } from "../../ports/result.js";
import { onAbort, unlessAborted, withinTime } from "../abort.js";
import { CHARS_PER_TOKEN, estimateTokens } from "../conversation/tokens.js";
import { isTooDeep } from "../json.js";
import { fail, ok } from "../result.js";
import { Watchdog } from "./watchdog.js";

/** How long a stopped gateway has to say what it was billed. */
const LAST_WORD_MS = 100;

export interface AttemptTerms {
  readonly clock: Clock;
  readonly idleTimeoutSecs: number;
  /** Our count of the request, for when the provider gives none. */
  readonly promptTokens: number;
  readonly onDelta: DeltaListener;
  readonly signal: AbortSignal;
}

/** One request under the watchdog. Any reply that began has a usage, even one that broke off, since it is billed. */
export async function attempt(
  gateway: ModelGateway,
  request: ModelRequest,
  { clock, idleTimeoutSecs, promptTokens, onDelta, signal }: AttemptTerms,
): Promise<Result<ModelReply & { readonly usage: Usage }, ModelFailure>> {
  const stopper = new AbortController();
  const stopListening = onAbort(signal, () => stopper.abort());
  const watchdog = new Watchdog(clock, idleTimeoutSecs * 1000, () => stopper.abort());
  let streamedChars = 0;
  const watched: DeltaListener = (delta) => {
    if (stopper.signal.aborted) return;
    watchdog.feed();
    if (delta.kind !== "activity" && delta.kind !== "notice") streamedChars += delta.text.length;
    const wait = onDelta(delta);
    return wait && watchdog.hold(wait);
  };
  const invoking = gateway.invoke(request, watched, stopper.signal);
  const reply = await unlessAborted(invoking, stopper.signal).finally(() => {
    watchdog.stop();
    stopListening();
  });

  if (reply?.ok) {
    const { stop, usage } = reply.value;
    const blocks = reply.value.blocks.map(withinDepth);
    const outputTokens = usage ? 0 : estimateTokens([{ role: "assistant", blocks }]);
    return ok({ blocks, stop, usage: usage ?? { inputTokens: promptTokens, outputTokens } });
  }
  const last = reply ?? (await withinTime(invoking, clock, LAST_WORD_MS));
  const reported = last?.ok ? last.value.usage : last?.error.usage;
  const outputTokens = Math.max(reported?.outputTokens ?? 0, Math.ceil(streamedChars / CHARS_PER_TOKEN));
  const usage = reported || streamedChars > 0 ? { inputTokens: promptTokens, ...reported, outputTokens } : undefined;
  const silence = { kind: "transient", message: `the model was silent for ${idleTimeoutSecs} s` } as const;
  return fail({ ...(reply && !stopper.signal.aborted ? reply.error : silence), usage });
}

/** Arguments that are nested too deeply to store or validate never get further than this. */
function withinDepth(block: AssistantBlock): AssistantBlock {
  return block.kind === "tool_call" && isTooDeep(block.input) ? { ...block, input: {}, malformed: "too_deep" } : block;
}
