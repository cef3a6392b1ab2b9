import { ABORTED, onAbort } from "../../domain/abort.js";
import { SerialQueue } from "../../domain/serial-queue.js";
import { formatCost } from "../../domain/text/amounts.js";
import type { Reservation } from "../../ports/budget.js";
import type { LeadChannel, TaskJob } from "../../ports/executor.js";
import type { Connection } from "./connection.js";
import { CHANNELS, KEYS } from "./layout.js";
import type { Answer, Call, ToAttempt, ToLead } from "./messages.js";

const TAKEN_OVER = "Its worker was lost, so another attempt begins. A request that was in flight may go uncounted.";

type Settlement = Extract<Call, { method: "settle" }>;

interface Attempt {
  readonly token: string;
  /** Fires when the attempt is over, or the order is stopped. */
  readonly over: AbortController;
  readonly reservations: Map<string, Reservation>;
  /** How many of the order's messages it has been handed. */
  told: number;
}

/** The lead's end of one order's link. It serves only the attempt that holds BullMQ's lease. */
export class LinkServer {
  /** Whether the order was ever allowed to change files. */
  mayWrite: boolean;
  readonly #inbox = new SerialQueue();
  /** A call is repeated until its answer arrives, and is carried out once. */
  readonly #answers = new Map<string, Promise<Answer>>();
  /** Kept, since an attempt that starts afresh must hear them too. */
  readonly #messages: string[] = [];
  #attempt: Attempt | undefined;
  /** The last attempt that spoke. A worker that only passes an order on never does. */
  #speaker: string | undefined;
  #closed = false;

  constructor(
    private readonly connection: Connection,
    private readonly order: TaskJob,
    private readonly link: LeadChannel,
    private readonly signal: AbortSignal,
  ) {
    this.mayWrite = order.mode !== "read-only";
  }

  hear(message: Exclude<ToLead, { type: "look" }>): void {
    // A message that fails here is a lost message, which the worker allows for.
    this.#inbox.run(() => this.#take(message)).catch(() => {});
  }

  /** Whether any attempt holds the lease. One that has lost it gives up its reservations and its questions. */
  async checkLease(): Promise<boolean> {
    const holder = await this.connection.commands.get(KEYS.lease(this.order));
    if (holder === this.#attempt?.token || this.#closed) return true;
    this.#retire();
    if (holder === null) return false;
    const over = new AbortController();
    const stopListening = onAbort(this.signal, () => over.abort());
    over.signal.addEventListener("abort", stopListening);
    this.#attempt = { token: holder, over, reservations: new Map(), told: 0 };
    return true;
  }

  /** Has the running attempt see at once that it should stop. */
  nudge(): void {
    if (this.#attempt) this.#send(this.#attempt.token, { type: "look" });
  }

  close(): void {
    this.#closed = true;
    this.#retire();
  }

  async #take(message: Exclude<ToLead, { type: "look" }>): Promise<void> {
    const { token } = message;
    if (this.#closed) return;
    if (message.type === "call" || token !== this.#attempt?.token) await this.checkLease();
    const attempt = token === this.#attempt?.token ? this.#attempt : undefined;
    if (attempt && this.#speaker !== token) {
      if (this.#speaker) this.#warn(TAKEN_OVER);
      this.#speaker = token;
    }
    if (message.type === "event") return attempt && this.link.emit(message.event);

    const { id, call } = message;
    const answer = this.#answers.get(id) ?? this.#begin(id, call, attempt);
    if (!answer) return this.#send(token, { type: "look" });
    this.#answers.set(id, answer);
    answer.then((value) => this.#send(token, { type: "answer", id, value })).catch(() => {});
  }

  /** A stale attempt may do one thing: own up to what it has spent. */
  #begin(id: string, call: Call, attempt: Attempt | undefined): Promise<Answer> | undefined {
    if (call.method === "settle") return this.#settle(call, attempt);
    return attempt && this.#carryOut(id, call, attempt);
  }

  async #carryOut(id: string, call: Exclude<Call, Settlement>, attempt: Attempt): Promise<Answer> {
    const { link } = this;
    const { signal } = attempt.over;
    switch (call.method) {
      case "sync":
        return null;
      case "ask":
        return link.ask(call.request, signal);
      case "board":
        return link.board(call.note);
      case "news": {
        const { messages, mode } = await link.news(call.closing);
        this.mayWrite ||= mode !== "read-only";
        this.#messages.push(...messages);
        const untold = this.#messages.slice(attempt.told);
        attempt.told = this.#messages.length;
        return { messages: untold, mode };
      }
      case "reserve": {
        const reserved = await link.reserve(call.estimate, signal);
        if (!reserved.ok) return { refusal: reserved.error };
        if (attempt === this.#attempt) {
          attempt.reservations.set(id, reserved.value);
          return {};
        }
        reserved.value.settle(undefined);
        return { refusal: ABORTED };
      }
    }
  }

  async #settle({ reservation, spent }: Settlement, attempt: Attempt | undefined): Promise<null> {
    const held = attempt?.reservations.get(reservation);
    attempt?.reservations.delete(reservation);
    if (held || !spent) {
      held?.settle(spent);
      return null;
    }
    // It was reserved with a lead that has died since, or was released when its attempt lost the lease.
    const late = await this.link.reserve({ model: this.order.model, worstCase: 0 }, this.signal);
    if (late.ok) late.value.settle(spent);
    else this.#warn(`A request that cost ${formatCost(spent.cost)} ended too late to be counted.`);
    return null;
  }

  #retire(): void {
    const attempt = this.#attempt;
    this.nudge();
    this.#attempt = undefined;
    attempt?.over.abort();
    for (const reservation of attempt?.reservations.values() ?? []) reservation.settle(undefined);
  }

  #warn(text: string): void {
    this.#inbox.run(async () => this.link.emit({ kind: "notice", level: "warning", text })).catch(() => {});
  }

  #send(token: string, message: ToAttempt): void {
    this.connection.send(CHANNELS.attempt(this.order, token), message);
  }
}
