import type { Clock } from "../../ports/clock.js";
import type { AssistantBlock, Usage } from "../../ports/message.js";
import type { DeltaListener, ModelFailure, ModelGateway, ModelReply, ModelRequest } from "../../ports/model.js";
import type { Result } from "../../ports/result.js";
import { onAbort, unlessAborted, withinTime } from "../abort.js";
import { CHARS_PER_TOKEN, estimateTokens } from "../conversation/tokens.js";
import { isTooDeep } from "../json.js";
import { fail, ok } from "../result.js";

/** How long an aborted gateway has to report its usage. */
const USAGE_WAIT_MS = 100;

export interface InvokeOptions {
  readonly clock: Clock;
  readonly idleTimeoutSecs: number;
  /** Our count of the request, for when the provider gives none. */
  readonly promptTokens: number;
  readonly onDelta: DeltaListener;
  readonly signal: AbortSignal;
}

/** One request, given up if it stays idle. Any reply that began has a usage, even one that broke off, since it is billed. */
export async function invokeWithTimeout(
  gateway: ModelGateway,
  request: ModelRequest,
  { clock, idleTimeoutSecs, promptTokens, onDelta, signal }: InvokeOptions,
): Promise<Result<ModelReply & { readonly usage: Usage }, ModelFailure>> {
  const stopper = new AbortController();
  const stopListening = onAbort(signal, () => stopper.abort());
  const timer = new IdleTimer(clock, idleTimeoutSecs * 1000, () => stopper.abort());
  let streamedChars = 0;
  const watched: DeltaListener = (delta) => {
    if (stopper.signal.aborted) return;
    timer.reset();
    if (delta.kind !== "activity" && delta.kind !== "notice") streamedChars += delta.text.length;
    const wait = onDelta(delta);
    return wait && timer.hold(wait);
  };
  const invoking = gateway.invoke(request, watched, stopper.signal);
  const reply = await unlessAborted(invoking, stopper.signal).finally(() => {
    timer.stop();
    stopListening();
  });

  if (reply?.ok) {
    const { stop, usage, model } = reply.value;
    const blocks = reply.value.blocks.map(withinDepth);
    const outputTokens = usage ? 0 : estimateTokens([{ role: "assistant", blocks }]);
    return ok({ blocks, stop, model, usage: usage ?? { inputTokens: promptTokens, outputTokens } });
  }
  const last = reply ?? (await withinTime(invoking, clock, USAGE_WAIT_MS));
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

/** Calls `onTimeout` once, after a stretch with no activity. Resetting it is cheap enough for every delta. */
class IdleTimer {
  #activeAt: number;
  #held = false;
  #cancel: () => void;

  constructor(
    private readonly clock: Clock,
    private readonly idleMs: number,
    private readonly onTimeout: () => void,
  ) {
    this.#activeAt = clock.now();
    this.#cancel = clock.after(idleMs, () => this.#check());
  }

  reset(): void {
    this.#activeAt = this.clock.now();
  }

  /** Time spent waiting for our own reader doesn't count as the model's idle time. */
  async hold(wait: Promise<unknown>): Promise<void> {
    this.#held = true;
    await wait;
    this.#held = false;
    this.reset();
  }

  stop(): void {
    this.#cancel();
  }

  #check(): void {
    const leftMs = this.#held ? this.idleMs : this.#activeAt + this.idleMs - this.clock.now();
    if (leftMs > 0) this.#cancel = this.clock.after(leftMs, () => this.#check());
    else this.onTimeout();
  }
}
