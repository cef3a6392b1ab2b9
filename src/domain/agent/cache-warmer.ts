import type { Clock } from "../../ports/clock.js";
import type { Usage } from "../../ports/message.js";
import type { Effort, ModelCard, ModelGateway } from "../../ports/model.js";
import type { Conversation } from "../conversation/conversation.js";
import { cacheShare, ratesAt } from "../conversation/usage.js";
import type { ModelClient, Prompt } from "../model-call/model-client.js";
import { isCached, MIN_VALUABLE_TOKENS } from "../model-call/prompt-cache.js";
import type { Run } from "../run/run.js";
import type { RunQueue } from "../run/run-queue.js";

/** How long before an entry expires it is renewed. */
const MARGIN_MS = 30_000;
/** The chance that a user comes back falls quickly, so a pause's refreshes may cost only this share of the rewrite. */
const SHARE_OF_REWRITE = 1 / 7;

/** A request that the provider has cached, with all that must stay the same for it to be found. */
interface Entry {
  readonly conversation: Conversation;
  readonly prompt: Prompt;
  readonly gateway: ModelGateway;
  readonly effort: Effort | undefined;
  refreshesLeft: number;
}

/** Renews the cache of a conversation's last request during a pause, as when the user thinks or a long command runs. */
export class CacheWarmer {
  #entry: Entry | undefined;
  #cancelTimer = () => {};
  #refreshing: { readonly done: Promise<void>; readonly stopper: AbortController } | undefined;
  #isSuspended = false;
  #hasMissed = false;

  constructor(
    private readonly model: ModelClient,
    private readonly runs: RunQueue,
    private readonly clock: Clock,
  ) {}

  /** Call it before a request, and `resume` afterwards. */
  suspend(): void {
    this.#isSuspended = true;
    this.#cancelTimer();
  }

  /** Without `usage` the request failed, and the one before it is kept warm. */
  resume(conversation: Conversation, { sender: _, ...prompt }: Prompt, usage?: Usage): void {
    const { gateway, effort } = this.model;
    const cachedTokens = (usage?.cacheReadTokens ?? 0) + (usage?.cacheWriteTokens ?? 0);
    const refreshesLeft = refreshesFor(gateway.card, cachedTokens);
    if (usage) this.#entry = { conversation, prompt, gateway, effort, refreshesLeft };
    this.#isSuspended = false;
    this.#schedule();
  }

  /** Settles once a refresh that was in flight has ended, and its cost is stored. */
  async stop(): Promise<void> {
    this.#entry = undefined;
    this.#cancelTimer();
    this.#refreshing?.stopper.abort();
    await this.#refreshing?.done;
  }

  /** At most one refresh is in flight, and none starts beside a request. The end of either calls this again. */
  #schedule(): void {
    const entry = this.#entry;
    const [cachedAt, cache] = [entry?.conversation.state.cachedAt, entry?.gateway.card.cache];
    this.#cancelTimer();
    if (this.#refreshing || this.#isSuspended || this.#hasMissed) return;
    if (!entry?.refreshesLeft || cachedAt === undefined || !cache) return;
    const waitMs = cachedAt + cache.lifetimeSecs * 1000 - MARGIN_MS - this.clock.now();
    this.#cancelTimer = this.clock.after(Math.max(waitMs, 0), () => this.#start(entry));
  }

  #start(entry: Entry): void {
    const stopper = new AbortController();
    const refreshing = this.runs.runAside(entry.conversation, "", stopper.signal, (run) => this.#refresh(run, entry));
    // Nobody waits for a refresh, so a gateway or a budget that throws would end the process.
    const done = refreshing
      .catch(() => false)
      .then((isRenewed) => {
        entry.refreshesLeft = isRenewed ? entry.refreshesLeft - 1 : 0;
        this.#refreshing = undefined;
        this.#schedule();
      });
    this.#refreshing = { done, stopper };
  }

  async #refresh(run: Run, entry: Entry): Promise<boolean> {
    const { gateway, effort } = this.model;
    if (gateway !== entry.gateway || effort !== entry.effort) return false;
    const refreshedAt = this.clock.now();
    // The timer may be late, as after the machine has slept. A refresh would then pay for the whole rewrite.
    if (!isCached(run.state, gateway.card, refreshedAt)) return false;
    const spent = await this.model.refreshCache(run, entry.prompt);
    if (!spent) return false;
    await run.record({ type: "spent", spent, refreshedAt });
    this.#hasMissed ||= cacheShare(spent.usage) < 0.5;
    return true;
  }
}

function refreshesFor({ price, cache }: ModelCard, cachedTokens: number): number {
  if (!price?.cacheRead || !cache?.isRenewable || cachedTokens < MIN_VALUABLE_TOKENS) return 0;
  const { cacheRead, cacheWrite } = ratesAt(price, cachedTokens);
  return Math.round(((cacheWrite - cacheRead) * SHARE_OF_REWRITE) / cacheRead);
}
