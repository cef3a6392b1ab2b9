import type { Budget } from "../../ports/budget.js";
import type { Clock, Randomness } from "../../ports/clock.js";
import type { Spending } from "../../ports/conversation.js";
import type { RunError } from "../../ports/events.js";
import type { Usage } from "../../ports/message.js";
import type {
  DeltaListener,
  Effort,
  ModelCard,
  ModelFailure,
  ModelGateway,
  ModelReply,
  ModelRequest,
} from "../../ports/model.js";
import type { Result } from "../../ports/result.js";
import type { RetrySettings } from "../../ports/settings.js";
import { ABORTED, delay } from "../abort.js";
import { textOf } from "../conversation/history.js";
import { CHARS_PER_TOKEN, contextTokens, estimateTokens } from "../conversation/tokens.js";
import { costOf, modelName } from "../conversation/usage.js";
import { withRemedy } from "../remedy.js";
import { fail, ok } from "../result.js";
import type { Run } from "../run/run.js";
import { formatDuration } from "../text/amounts.js";
import { invokeWithTimeout } from "./invoke-with-timeout.js";
import { mayThink } from "./model-card.js";
import { type OutputLimit, outputLimit, worstCaseCost } from "./output-limit.js";
import { type AttemptListener, traceRequest } from "./request-span.js";

export const DEFAULT_RETRY: RetrySettings = { maxAttempts: 6, idleTimeoutSecs: 300 };

const FIRST_DELAY_MS = 500;
const MAX_BACKOFF_MS = 30_000;
const MAX_REQUESTED_DELAY_MS = 120_000;
/** A guessed output limit grows by this factor when it cuts a reply off, up to what any model is known to allow. */
const GUESS_GROWTH = 4;
const MAX_GUESS = 128_000;

export interface RequestSettings extends RetrySettings {
  readonly maxTokens?: number;
  readonly effort?: Effort;
  readonly cacheGroup?: string;
}

export interface Prompt extends Pick<ModelRequest, "system" | "tools" | "messages" | "oneOff" | "sender"> {
  readonly tokens: number;
}

export interface Progress {
  onDelta: DeltaListener;
  /** The deltas so far belong to a failed attempt. */
  onWithdrawn(): void;
}

export type PaidReply = ModelReply & { readonly spent: Spending };

const UNWATCHED: Progress = { onDelta: () => {}, onWithdrawn: () => {} };

/** Every model request goes through this client, which applies the budget, an idle timeout and retries. */
export class ModelClient {
  #gateway: ModelGateway;
  #raisedGuess: number | undefined;
  #isEffortChecked = false;

  constructor(
    gateway: ModelGateway,
    private readonly clock: Clock,
    private readonly random: Randomness,
    private readonly budget: Budget,
    private settings: RequestSettings,
  ) {
    this.#gateway = gateway;
  }

  get gateway(): ModelGateway {
    return this.#gateway;
  }

  set gateway(gateway: ModelGateway) {
    this.#gateway = gateway;
    this.#raisedGuess = undefined;
    this.#isEffortChecked = false;
  }

  get effort(): Effort | undefined {
    return this.settings.effort;
  }

  set effort(effort: Effort | undefined) {
    this.settings = { ...this.settings, effort };
    this.#isEffortChecked = false;
  }

  outputLimit(promptTokens: number): OutputLimit {
    const requested = this.settings.maxTokens;
    const bounds = { promptTokens, requested, raisedGuess: this.#raisedGuess, costLeft: this.budget.left };
    return outputLimit(this.gateway.card, bounds);
  }

  /** Raises the output limit for later replies, if the last one was cut off only by our guess at the model's limit. */
  raiseOutputLimit({ setBy, tokens }: OutputLimit): boolean {
    const canRaise = setBy === "guess" && tokens < MAX_GUESS;
    if (canRaise) this.#raisedGuess = Math.min(tokens * GUESS_GROWTH, MAX_GUESS);
    return canRaise;
  }

  request(run: Run, prompt: Prompt, progress = UNWATCHED): Promise<Result<PaidReply, ModelFailure | RunError>> {
    return traceRequest(run, this.gateway.card, prompt, (onAttempt) =>
      this.#requestWithRetries(run, prompt, progress, onAttempt),
    );
  }

  async #requestWithRetries(
    run: Run,
    prompt: Prompt,
    progress: Progress,
    onAttempt?: AttemptListener,
  ): Promise<Result<PaidReply, ModelFailure | RunError>> {
    const { clock, random } = this;
    const { maxAttempts } = this.settings;
    await this.#warnOfIgnoredEffort(run, this.gateway.card);
    const onDelta: DeltaListener = (delta) =>
      delta.kind === "notice" ? run.warn(delta.text) : progress.onDelta(delta);
    for (let tries = 1; ; tries++) {
      const reply = await this.#attemptWithinBudget(run, prompt, onDelta);
      onAttempt?.(reply);
      if (reply.ok) return reply;
      const error = withRemedy(reply.error, run.wordRemedy);
      // The higher limit may be what the server refused.
      if (error.kind === "fatal") this.#raisedGuess = undefined;
      const isTransient = error.kind === "transient" && !run.haltedBy;
      const wait = isTransient ? retryDelay(error, tries, maxAttempts, random.fraction()) : fail(run.haltedBy ?? error);
      if (wait.ok) {
        progress.onWithdrawn();
        await run.emit({ kind: "retry", attempt: tries + 1, maxAttempts, delayMs: wait.value, reason: error.message });
      }
      // Usage is announced only after the last attempt, because a retry withdraws the deltas since the last usage event.
      if (error.spent) await this.announce(run, error.spent);
      if (!wait.ok) return wait;
      await delay(clock, wait.value, run.signal);
    }
  }

  /** A question outside the conversation, without tools. Only a whole, non-blank answer succeeds. */
  async completeOnce(
    run: Run,
    system: string,
    question: string,
    onSpent?: (spent: Spending) => Promise<unknown>,
  ): Promise<Result<string, RunError>> {
    const messages = [{ role: "user", blocks: [{ kind: "text", text: question.toWellFormed() }] }] as const;
    const tokens = estimateTokens(messages) + Math.ceil(system.length / CHARS_PER_TOKEN);
    const reply = await this.request(run, { system, tools: [], messages, tokens, oneOff: true });
    if (!reply.ok) return fail(asRunError(reply.error));
    const { spent } = reply.value;
    await run.record({ type: "spent", spent });
    await onSpent?.(spent);
    await this.announce(run, spent);
    const answer = textOf({ role: "assistant", blocks: reply.value.blocks }).trim();
    if (answer && reply.value.stop === "end") return ok(answer);
    return fail({ kind: "model_failed", message: answer ? "the reply was cut off" : "the reply was empty" });
  }

  /** Repeats a request for one token, to renew its cache. It makes one attempt, and gives the cost unless that failed. */
  async refreshCache(run: Run, prompt: Prompt): Promise<Spending | undefined> {
    const reply = await this.#attemptWithinBudget(run, prompt, UNWATCHED.onDelta, 1);
    return reply.ok ? reply.value.spent : undefined;
  }

  /** Announces spending that has been recorded. */
  async announce(run: Run, { usage, cost }: Spending): Promise<void> {
    const { price, contextWindow } = this.gateway.card;
    await run.emit({
      kind: "usage",
      usage,
      cost: price && cost,
      contextTokens: contextTokens(run.state),
      contextWindow,
    });
  }

  async #warnOfIgnoredEffort(run: Run, card: ModelCard): Promise<void> {
    const { effort = "none" } = this.settings;
    const isIgnored = !this.#isEffortChecked && effort !== "none" && !mayThink(card);
    this.#isEffortChecked = true;
    if (isIgnored) await run.warn(`${modelName(card)} has no reasoning effort, so "${effort}" has no effect.`);
  }

  async #attemptWithinBudget(
    run: Run,
    sized: Prompt,
    onDelta: DeltaListener,
    maxTokens = this.outputLimit(sized.tokens).tokens,
  ): Promise<Result<PaidReply, (ModelFailure | RunError) & { readonly spent?: Spending }>> {
    const { tokens, ...prompt } = sized;
    const { gateway, clock } = this;
    const { effort, idleTimeoutSecs, cacheGroup } = this.settings;
    const { card } = gateway;
    const worstCase = worstCaseCost(card, tokens, maxTokens);
    const reserved = await this.budget.reserve({ model: modelName(card), worstCase }, run.signal);
    if (!reserved.ok) return reserved;

    const request = { ...prompt, maxTokens, effort, sessionId: run.state.id, cacheGroup };
    const options = { clock, idleTimeoutSecs, promptTokens: tokens, onDelta, signal: run.signal };
    const pay = (usage: Usage): Spending => ({ usage, cost: costOf(usage, card) ?? 0 });
    let spent: Spending | undefined;
    try {
      const reply = await invokeWithTimeout(gateway, request, options);
      if (reply.ok) {
        spent = pay(reply.value.usage);
        const { blocks, stop, model } = reply.value;
        return ok({ blocks, stop, model, spent });
      }
      spent = reply.error.usage && pay(reply.error.usage);
      if (spent) await run.record({ type: "spent", spent });
      return fail({ ...reply.error, spent });
    } finally {
      reserved.value.settle(spent);
    }
  }
}

export function asRunError({ kind, code, message, status, requestId, cause }: ModelFailure | RunError): RunError {
  if (kind === "aborted") return ABORTED;
  const isOurs = kind === "cost_budget" || kind === "invalid_state";
  return {
    kind: isOurs ? kind : "model_failed",
    message,
    ...(code && { code }),
    ...(status !== undefined && { status }),
    ...(requestId && { requestId }),
    ...(cause && { cause }),
    ...(kind === "transient" && { retryable: true }),
  };
}

/** How long to wait after a failed attempt, or why to give up. `jitter` is from 0 to 1. */
function retryDelay(
  failure: ModelFailure,
  attempt: number,
  maxAttempts: number,
  jitter: number,
): Result<number, ModelFailure> {
  if (failure.kind !== "transient") return fail(failure);
  const giveUp = (advice: string) => fail<ModelFailure>({ ...failure, message: `${failure.message} (${advice})` });
  const requested = failure.retryAfterMs ?? 0;
  if (requested > MAX_REQUESTED_DELAY_MS) {
    return giveUp(`the provider asks for a wait of ${formatDuration(requested)}; try again then, or use another model`);
  }
  if (attempt >= maxAttempts) return giveUp(`gave up after attempt ${attempt}; try again later, or use another model`);
  const backoff = Math.min(FIRST_DELAY_MS * 2 ** (attempt - 1), MAX_BACKOFF_MS) * (1 - jitter / 4);
  return ok(Math.round(failure.retryAfterMs ?? backoff));
}
