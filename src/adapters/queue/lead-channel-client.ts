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
import { ANSWERS, type Answer, type Call, decode, TO_DELIVERY, type ToLead } from "./messages.js";
import { BEAT_MS, CHANNELS, type JobName, KEYS } from "./redis-names.js";

/** How long a delivery goes on while Redis is silent. Its lease has expired by then. */
const MAX_SILENT_BEATS = 15;
/** How long a stopped delivery still tries to tell its lead what it has spent. */
const FINAL_REPORT_MS = 2000;

/**
 * A worker's end of one delivery's channel. A call is retried until it is answered, so it survives a lost message, and
 * reaches the next lead if this one dies. Nothing is assumed meanwhile: no budget, no approval.
 */
export class LeadChannelClient implements LeadChannel {
  /** Whether the delivery was stopped because BullMQ's lease is no longer its own. */
  lostLease = false;
  readonly #stopper = new AbortController();
  readonly #closed = new AbortController();
  readonly #waiting = new Map<string, (value: unknown) => void>();
  readonly #settlements: Promise<unknown>[] = [];
  #unsubscribe = () => {};
  #heartbeat: NodeJS.Timeout | undefined;
  #silentBeats = 0;
  #wasAnswered = false;

  constructor(
    private readonly connection: Connection,
    private readonly job: JobName,
    private readonly token: string,
    private readonly mask: SecretMask,
  ) {
    onAbort(this.signal, () => setTimeout(() => this.#closed.abort(), FINAL_REPORT_MS).unref());
  }

  /** Fires when the delivery must stop. */
  get signal(): AbortSignal {
    return this.#stopper.signal;
  }

  /** Waits until a lead has answered, or the delivery is stopped. */
  async open(): Promise<void> {
    this.#heartbeat = setInterval(() => this.#onHeartbeat(), BEAT_MS);
    this.#unsubscribe = await this.connection.listen(CHANNELS.delivery(this.job, this.token), (text) => {
      const message = decode(TO_DELIVERY, text);
      if (message?.type === "answer") this.#waiting.get(message.id)?.(message.value);
      else if (message) void this.#checkLease();
    });
    await Promise.all([this.#checkLease(), this.#call({ method: "sync" }, this.signal)]);
  }

  /** Waits until the lead has every event, and all that was spent. */
  async flush(): Promise<void> {
    if (!this.#wasAnswered) return;
    await Promise.all([...this.#settlements, this.#call({ method: "sync" }, this.#closed.signal)]);
  }

  stop(): void {
    this.#stopper.abort();
  }

  close(): void {
    clearInterval(this.#heartbeat);
    this.#closed.abort();
    this.stop();
    this.#unsubscribe();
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
      this.#settlements.push(this.#call({ method: "settle", reservation, spent }, this.#closed.signal));
    };
    return ok({ settle });
  }

  /** Undefined if the signal fires first. An invalid answer is ignored. */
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
    const retryTimer = setInterval(send, BEAT_MS);
    send();
    try {
      return await unlessAborted(answered, signal);
    } finally {
      clearInterval(retryTimer);
      this.#waiting.delete(id);
    }
  }

  #send(message: ToLead): void {
    this.connection.send(CHANNELS.lead(this.job), this.mask.applyDeep(message));
  }

  #onHeartbeat(): void {
    if (++this.#silentBeats > MAX_SILENT_BEATS) this.#loseLease();
    else void this.#checkLease();
  }

  async #checkLease(): Promise<void> {
    const keys = [KEYS.lease(this.job), KEYS.wanted(this.job)];
    const values = await this.connection.commands.mget(keys).catch(() => undefined);
    if (!values) return;
    const [holder, wanted] = values;
    this.#silentBeats = 0;
    if (holder !== this.token) this.#loseLease();
    else if (wanted === null) this.stop();
  }

  #loseLease(): void {
    this.lostLease = true;
    this.stop();
  }
}
