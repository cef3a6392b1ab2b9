import { randomUUID } from "node:crypto";
import { ABORTED, onAbort, unlessAborted } from "../../domain/abort.js";
import type { SecretMask } from "../../domain/permissions/secret-mask.js";
import { fail, ok } from "../../domain/result.js";
import type { CostEstimate } from "../../ports/budget.js";
import type { Spending } from "../../ports/conversation.js";
import type { RunEvent } from "../../ports/events.js";
import type { LeadChannel, TeamNews } from "../../ports/executor.js";
import type { ApprovalDecision, ApprovalRequest } from "../../ports/permission.js";
import type { Connection } from "./connection.js";
import { BEAT_MS, CHANNELS, KEYS, type OrderName } from "./layout.js";
import { ANSWERS, type Answer, type Call, decode, TO_ATTEMPT, type ToLead } from "./messages.js";

/** How long an attempt goes on while Redis is silent. Its lease has lapsed by then. */
const MAX_SILENT_BEATS = 15;
/** How long a stopped attempt still tries to tell its lead what it has spent. */
const LAST_WORDS_MS = 2000;

/**
 * A worker's end of one attempt's link. A call is repeated until it is answered, so it outlasts a lost message, and
 * reaches the next lead if this one dies. Nothing is assumed meanwhile: no budget, no approval.
 */
export class LinkClient implements LeadChannel {
  /** Whether the attempt was stopped because BullMQ's lease is no longer its own. */
  lostLease = false;
  readonly #stopper = new AbortController();
  readonly #silencer = new AbortController();
  readonly #waiting = new Map<string, (value: unknown) => void>();
  readonly #settlements: Promise<unknown>[] = [];
  #hangUp = () => {};
  #pulse: NodeJS.Timeout | undefined;
  #silentBeats = 0;
  #wasAnswered = false;

  constructor(
    private readonly connection: Connection,
    private readonly order: OrderName,
    private readonly token: string,
    private readonly mask: SecretMask,
  ) {
    onAbort(this.signal, () => setTimeout(() => this.#silencer.abort(), LAST_WORDS_MS).unref());
  }

  /** Fires when the attempt must stop. */
  get signal(): AbortSignal {
    return this.#stopper.signal;
  }

  /** Waits until a lead has answered, or the attempt is stopped. */
  async open(): Promise<void> {
    this.#pulse = setInterval(() => this.#takePulse(), BEAT_MS);
    this.#hangUp = await this.connection.listen(CHANNELS.attempt(this.order, this.token), (text) => {
      const message = decode(TO_ATTEMPT, text);
      if (message?.type === "answer") this.#waiting.get(message.id)?.(message.value);
      else if (message) void this.#checkStanding();
    });
    await Promise.all([this.#checkStanding(), this.#call({ method: "sync" }, this.signal)]);
  }

  /** Waits until the lead has every event, and all that was spent. */
  async flush(): Promise<void> {
    if (!this.#wasAnswered) return;
    await Promise.all([...this.#settlements, this.#call({ method: "sync" }, this.#silencer.signal)]);
  }

  stop(): void {
    this.#stopper.abort();
  }

  close(): void {
    clearInterval(this.#pulse);
    this.#silencer.abort();
    this.stop();
    this.#hangUp();
  }

  readonly emit = (event: RunEvent): void => this.#send({ type: "event", token: this.token, event });

  async ask(request: ApprovalRequest, signal: AbortSignal): Promise<ApprovalDecision> {
    return (await this.#call({ method: "ask", request }, signal)) ?? { allow: false, reason: "the task was stopped" };
  }

  async board(note?: string): Promise<string> {
    return (await this.#call({ method: "board", note }, this.signal)) ?? "The task was stopped.";
  }

  async news(closing: boolean): Promise<TeamNews> {
    return (await this.#call({ method: "news", closing }, this.signal)) ?? { messages: [], mode: "read-only" };
  }

  async reserve(estimate: CostEstimate, signal: AbortSignal): ReturnType<LeadChannel["reserve"]> {
    const reservation = randomUUID();
    const answer = await this.#call({ method: "reserve", estimate }, signal, reservation);
    if (!answer || answer.refusal) return fail(answer?.refusal ?? ABORTED);
    const settle = (spent: Spending | undefined) => {
      this.#settlements.push(this.#call({ method: "settle", reservation, spent }, this.#silencer.signal));
    };
    return ok({ settle });
  }

  /** Undefined if the signal fires first. An answer of the wrong shape is no answer. */
  async #call<Made extends Call>(
    call: Made,
    signal: AbortSignal,
    id: string = randomUUID(),
  ): Promise<Answer<Made["method"]> | undefined> {
    if (signal.aborted) return undefined;
    const answered = new Promise<Answer<Made["method"]>>((resolve) => {
      this.#waiting.set(id, (value) => {
        if (!ANSWERS[call.method](value)) return;
        this.#wasAnswered = true;
        resolve(value as Answer<Made["method"]>);
      });
    });
    const send = () => this.#send({ type: "call", token: this.token, id, call });
    const repeating = setInterval(send, BEAT_MS);
    send();
    try {
      return await unlessAborted(answered, signal);
    } finally {
      clearInterval(repeating);
      this.#waiting.delete(id);
    }
  }

  #send(message: ToLead): void {
    this.connection.send(CHANNELS.lead(this.order), this.mask.applyDeep(message));
  }

  #takePulse(): void {
    if (++this.#silentBeats > MAX_SILENT_BEATS) this.#loseLease();
    else void this.#checkStanding();
  }

  async #checkStanding(): Promise<void> {
    const keys = [KEYS.lease(this.order), KEYS.wanted(this.order)];
    const standing = await this.connection.commands.mget(keys).catch(() => undefined);
    if (!standing) return;
    const [holder, wanted] = standing;
    this.#silentBeats = 0;
    if (holder !== this.token) this.#loseLease();
    else if (wanted === null) this.stop();
  }

  #loseLease(): void {
    this.lostLease = true;
    this.stop();
  }
}
