import type { Clock } from "../../ports/clock.js";
import type { ConversationState } from "../../ports/conversation.js";
import type { RunError, RunEvent } from "../../ports/events.js";
import type { UserBlock } from "../../ports/message.js";
import type { Result } from "../../ports/result.js";
import type { CompactionSettings } from "../../ports/settings.js";
import { sentMessages } from "../conversation/pruning.js";
import { contextTokens, estimateTokens, overheadTokens } from "../conversation/tokens.js";
import { modelName } from "../conversation/usage.js";
import type { ModelClient } from "../model-call/model-client.js";
import type { PromptBuilder } from "../prompt/prompt-builder.js";
import { fail, ok } from "../result.js";
import type { Run } from "../run/run.js";
import { formatTokens } from "../text/amounts.js";
import type { ReadTracker } from "../tools/read-tracker.js";
import { worthPruning } from "./pruning-cost.js";
import { charsPerResult, splitHistory } from "./split-history.js";
import { digest, summarise } from "./summarise.js";

export const DEFAULT_COMPACTION: CompactionSettings = {
  triggerRatio: 0.8,
  keepRecent: 8,
  forCost: true,
  keepWarm: false,
};

/** The share of the available room that a compacted history may fill, so that the next compaction is far off. */
const TARGET_SHARE = 0.6;
/** A compaction that saves less than this share isn't worth losing the cache for. */
const MIN_SAVING = 0.05;
const MIN_ROOM_TOKENS = 400;

const TOO_LITTLE: RunError = {
  kind: "compaction_failed",
  message: "there is too little old history to save anything.",
};

type Strategy = Extract<RunEvent, { kind: "compaction" }>["strategy"];
interface Changes extends Partial<Pick<ConversationState, "messages" | "clipped">> {
  readonly pruned: number;
  readonly summarises?: number;
}

interface CompactionGoal {
  /** What the compacted messages may take, in estimated tokens. */
  readonly room: number;
  /** What the recent rounds may take of that. */
  readonly recentRoom: number;
  /** The request can't be sent as it is, so a failed summary falls back to dropping old steps. */
  readonly urgent: boolean;
  /** What the user wants kept. Only a summary can heed it. */
  readonly focus?: string;
}

/** Decides when to condense the history, and by which strategy. */
export class Compactor {
  /** Runs in which compaction has failed: trying again at each step would only cost money. */
  readonly #givenUp = new WeakSet<Run>();
  #isPastPriceStep = false;

  constructor(
    private readonly model: ModelClient,
    private readonly prompts: PromptBuilder,
    private readonly reads: ReadTracker,
    private readonly clock: Clock,
    private readonly settings: CompactionSettings,
  ) {}

  /** Refuses a prompt that could never fit before it is stored, so that it doesn't overflow later requests too. */
  refusalOf(blocks: readonly UserBlock[]): RunError | undefined {
    const { contextWindow } = this.model.gateway.card;
    const tokens = estimateTokens([{ role: "user", blocks }]);
    const sizes = `about ${formatTokens(tokens)} tokens, and the model's context window ${formatTokens(contextWindow)}`;
    const message = `the prompt is ${sizes}. Save it to a file and name that, or use a larger model.${this.#windowRemedy()}`;
    return tokens < contextWindow ? undefined : { kind: "compaction_failed", message };
  }

  /** Before each request. Fails only if the request can't fit the window. */
  async compactIfDue(run: Run): Promise<Result<unknown, RunError>> {
    const { card } = this.model.gateway;
    const { forCost, keepRecent } = this.settings;
    const pruned = forCost ? worthPruning(run.state, card, keepRecent, this.clock.now()) : undefined;
    const saved = pruned === undefined ? ok() : await this.#commit(run, "prune", { pruned });
    const fitted = saved.ok ? await this.#fitWindow(run) : saved;
    if (fitted.ok) await this.#warnOfPriceStep(run);
    return fitted;
  }

  async #fitWindow(run: Run): Promise<Result<unknown, RunError>> {
    const { contextWindow } = this.model.gateway.card;
    const tokens = contextTokens(run.state);
    const urgent = tokens >= contextWindow;
    if (tokens < contextWindow * this.settings.triggerRatio || (!urgent && this.#givenUp.has(run))) return ok();
    const room = this.#room(run);
    const compacted = await this.#compact(run, { room, recentRoom: room / 2, urgent });
    if (compacted.ok) return contextTokens(run.state) < contextWindow ? compacted : fail(this.#doesNotFit(run));
    if (compacted.error.kind !== "compaction_failed") return compacted;
    if (urgent) return fail(this.#doesNotFit(run));
    this.#givenUp.add(run);
    return ok(await run.warn(`Going on without compacting: ${compacted.error.message}`));
  }

  /** After the provider refused the request as too long, which shows that our count or the model's card is off. */
  async compactAfterOverflow(run: Run, refusal: string): Promise<Result<unknown, RunError>> {
    const room = Math.min(this.#room(run), estimateTokens(sentMessages(run.state)) / 2);
    const compacted = await this.#compact(run, { room, recentRoom: room / 2, urgent: true });
    if (compacted.ok || compacted.error.kind !== "compaction_failed") return compacted;
    return fail(this.#doesNotFit(run, ` The provider said: ${refusal}`));
  }

  /** At the user's request. */
  async compactNow(run: Run, focus?: string): Promise<Result<unknown, RunError>> {
    const room = this.#room(run);
    const tokens = estimateTokens(sentMessages(run.state));
    if (tokens < MIN_ROOM_TOKENS) return fail(TOO_LITTLE);
    return this.#compact(run, { room, recentRoom: Math.min(room / 2, tokens / 3), urgent: false, focus }, true);
  }

  async #compact(run: Run, goal: CompactionGoal, chosen = false): Promise<Result<unknown, RunError>> {
    const { messages, tasks } = run.state;
    const unclipped = sentMessages({ messages, pruned: run.state.pruned });
    const { old, recent } = splitHistory(unclipped, this.settings.keepRecent, goal.recentRoom);
    const chars = charsPerResult(recent, goal.room / 2);
    const clippedUpTo = (upTo: number) => (chars ? { upTo, chars } : { upTo: 0, chars: 0 });
    const pruning = { pruned: Math.max(old.length, run.state.pruned ?? 0), clipped: clippedUpTo(messages.length) };
    const afterPruning = sentMessages({ messages, ...pruning });
    const outputDominates = estimateTokens(afterPruning.slice(0, old.length)) <= estimateTokens(old) / 2;
    const pruningFits = estimateTokens(afterPruning) <= goal.room;
    if (old.length === 0 || (pruningFits && !goal.focus && (outputDominates || !chosen))) {
      return this.#commitIfSmaller(run, "prune", pruning);
    }

    run.phase = "compacting";
    const maxTokens = Math.max(goal.room / 2, MIN_ROOM_TOKENS);
    const sizes = { pieceTokens: Math.max(goal.room, MIN_ROOM_TOKENS), summaryTokens: maxTokens * 0.4 };
    const summary = await summarise(run, this.model, old, sizes, goal.focus);
    if (!summary.ok && summary.error.kind !== "model_failed") return summary;
    if (!summary.ok && !goal.urgent) {
      return fail({ kind: "compaction_failed", message: `the summary failed (${summary.error.message}).` });
    }
    const { message, cutsFirstRequest } = digest(old, {
      summary: summary.ok ? summary.value : undefined,
      tasks,
      maxTokens,
    });
    if (cutsFirstRequest)
      await run.warn("Your first request is too long to keep whole in this model's window, so its middle is cut.");
    const kept = [message, ...messages.slice(old.length)];
    const changes = { messages: kept, pruned: 0, clipped: clippedUpTo(kept.length), summarises: old.length };
    return this.#commitIfSmaller(run, summary.ok ? "summarise" : "truncate", changes);
  }

  async #commitIfSmaller(run: Run, strategy: Strategy, changes: Changes): Promise<Result<void, RunError>> {
    const before = estimateTokens(sentMessages(run.state));
    const after = estimateTokens(sentMessages({ ...run.state, ...changes }));
    if (after >= before * (1 - MIN_SAVING)) return fail(TOO_LITTLE);
    return this.#commit(run, strategy, { ...(await this.prompts.briefedPrefixFor(run.state)), ...changes });
  }

  async #commit(run: Run, strategy: Strategy, { summarises, ...changes }: Changes): Promise<Result<void, RunError>> {
    const tokensBefore = contextTokens(run.state);
    await run.record({ type: "rebased", reason: "compaction", summarises, changes });
    // A file whose contents have left the context must be read again, or a rewrite could lose parts of it.
    if (changes.messages || changes.clipped?.upTo) this.reads.clear();
    else this.reads.forgetUpTo(changes.pruned);
    // The tool that recalls what was dropped is offered only once there is some.
    await this.prompts.syncPrefix(run);
    if (run.haltedBy) return fail(run.haltedBy);
    return ok(await run.emit({ kind: "compaction", strategy, tokensBefore, tokensAfter: contextTokens(run.state) }));
  }

  async #warnOfPriceStep(run: Run): Promise<void> {
    const { card } = this.model.gateway;
    const { input = 0, above } = card.price ?? {};
    const wasPast = this.#isPastPriceStep;
    this.#isPastPriceStep = above !== undefined && contextTokens(run.state) > above.inputTokens;
    if (!above || wasPast || !this.#isPastPriceStep) return;
    const rise = `${modelName(card)} charges ${Number((above.input / input).toFixed(1))} times as much for input`;
    await run.warn(
      `The context is over ${formatTokens(above.inputTokens)} tokens, where ${rise}. Compacting lowers that.`,
    );
  }

  /** The available tokens, scaled down if the provider's count exceeds our estimate, as it does for non-Latin text. */
  #room({ state }: Run): number {
    const overhead = overheadTokens(state);
    const scale = Math.max(contextTokens(state) / (overhead + estimateTokens(sentMessages(state))), 1);
    const trigger = (this.model.gateway.card.contextWindow * this.settings.triggerRatio) / Math.min(scale, 4);
    return Math.max((trigger - overhead) * TARGET_SHARE, 0);
  }

  #doesNotFit({ state }: Run, detail = ""): RunError {
    const window = formatTokens(this.model.gateway.card.contextWindow);
    const fixed = formatTokens(overheadTokens(state));
    const rest = formatTokens(estimateTokens(sentMessages(state)));
    const message =
      `the request doesn't fit the model's context window (${window} tokens), and compacting can't help: the system ` +
      `prompt and tools take about ${fixed}, and the messages ${rest}. Send less, use fewer tools or a larger model.`;
    return { kind: "compaction_failed", message: message + this.#windowRemedy() + detail };
  }

  #windowRemedy(): string {
    const { windowRemedy } = this.model.gateway.card;
    return windowRemedy ? ` ${windowRemedy}.` : "";
  }
}
