import { ABORTED, onAbort } from "../../domain/abort.js";
import { SerialQueue } from "../../domain/serial-queue.js";
import { formatCost } from "../../domain/text/amounts.js";
import type { Reservation } from "../../ports/budget.js";
import type { LeadChannel, TaskJob } from "../../ports/executor.js";
import type { Connection } from "./connection.js";
import type { Answer, Call, ToDelivery, ToLead } from "./messages.js";
import { CHANNELS, KEYS } from "./redis-names.js";

const TAKEN_OVER = "Its worker was lost, so another attempt begins. A request that was in flight may go uncounted.";

type Settlement = Extract<Call, { method: "settle" }>;

interface Delivery {
  readonly token: string;
  /** Fires when the delivery is over, or the job is stopped. */
  readonly over: AbortController;
  readonly reservations: Map<string, Reservation>;
  /** How many of the job's messages it has received. */
  messagesSent: number;
}

/** The lead's end of one job's channel. It serves only the delivery that holds BullMQ's lease. */
export class LeadChannelServer {
  /** Whether the job was ever allowed to change files. */
  mayWrite: boolean;
  readonly #inbox = new SerialQueue();
  /** A call is retried until its answer arrives, and is run once. */
  readonly #answers = new Map<string, Promise<Answer>>();
  /** Kept, since a delivery that starts afresh must receive them too. */
  readonly #messages: string[] = [];
  #delivery: Delivery | undefined;
  /** The last delivery that sent a message. A worker that only requeues a job sends none. */
  #lastSender: string | undefined;
  #closed = false;

  constructor(
    private readonly connection: Connection,
    private readonly job: TaskJob,
    private readonly channel: LeadChannel,
    private readonly signal: AbortSignal,
  ) {
    this.mayWrite = job.mode !== "read-only";
  }

  receive(message: Exclude<ToLead, { type: "look" }>): void {
    // A message that fails here is a lost message, which the worker allows for.
    this.#inbox.run(() => this.#handle(message)).catch(() => {});
  }

  /** Whether any delivery holds the lease. One that has lost it gives up its reservations and its questions. */
  async checkLease(): Promise<boolean> {
    const holder = await this.connection.commands.get(KEYS.lease(this.job));
    if (holder === this.#delivery?.token || this.#closed) return true;
    this.#endDelivery();
    if (holder === null) return false;
    const over = new AbortController();
    const stopListening = onAbort(this.signal, () => over.abort());
    over.signal.addEventListener("abort", stopListening);
    this.#delivery = { token: holder, over, reservations: new Map(), messagesSent: 0 };
    return true;
  }

  /** Makes the running delivery check its lease at once, and so see that it should stop. */
  notifyWorker(): void {
    if (this.#delivery) this.#send(this.#delivery.token, { type: "look" });
  }

  close(): void {
    this.#closed = true;
    this.#endDelivery();
  }

  async #handle(message: Exclude<ToLead, { type: "look" }>): Promise<void> {
    const { token } = message;
    if (this.#closed) return;
    if (message.type === "call" || token !== this.#delivery?.token) await this.checkLease();
    const delivery = token === this.#delivery?.token ? this.#delivery : undefined;
    if (delivery && this.#lastSender !== token) {
      if (this.#lastSender) this.#warn(TAKEN_OVER);
      this.#lastSender = token;
    }
    if (message.type === "event") return delivery && this.channel.emit(message.event);

    const { id, call } = message;
    // A stale delivery may do one thing: report what it has spent.
    const begin = () =>
      call.method === "settle" ? this.#settle(call, delivery) : delivery && this.#answer(id, call, delivery);
    const answer = this.#answers.get(id) ?? begin();
    if (!answer) return this.#send(token, { type: "look" });
    this.#answers.set(id, answer);
    answer.then((value) => this.#send(token, { type: "answer", id, value })).catch(() => {});
  }

  async #answer(id: string, call: Exclude<Call, Settlement>, delivery: Delivery): Promise<Answer> {
    const { channel } = this;
    const { signal } = delivery.over;
    switch (call.method) {
      case "sync":
        return null;
      case "ask":
        return channel.ask(call.request, signal);
      case "board":
        return channel.board(call.note);
      case "news": {
        const { messages, mode } = await channel.news(call.closing);
        this.mayWrite ||= mode !== "read-only";
        this.#messages.push(...messages);
        const unsent = this.#messages.slice(delivery.messagesSent);
        delivery.messagesSent = this.#messages.length;
        return { messages: unsent, mode };
      }
      case "reserve": {
        const reserved = await channel.reserve(call.estimate, signal);
        if (!reserved.ok) return { refusal: reserved.error };
        if (delivery === this.#delivery) {
          delivery.reservations.set(id, reserved.value);
          return {};
        }
        reserved.value.settle(undefined);
        return { refusal: ABORTED };
      }
    }
  }

  async #settle({ reservation, spent }: Settlement, delivery: Delivery | undefined): Promise<null> {
    const held = delivery?.reservations.get(reservation);
    delivery?.reservations.delete(reservation);
    if (held || !spent) {
      held?.settle(spent);
      return null;
    }
    // It was reserved with a lead that has died since, or was released when its delivery lost the lease.
    const late = await this.channel.reserve({ model: this.job.model, worstCase: 0 }, this.signal);
    if (late.ok) late.value.settle(spent);
    else this.#warn(`A request that cost ${formatCost(spent.cost)} ended too late to be counted.`);
    return null;
  }

  #endDelivery(): void {
    const delivery = this.#delivery;
    this.notifyWorker();
    this.#delivery = undefined;
    delivery?.over.abort();
    for (const reservation of delivery?.reservations.values() ?? []) reservation.settle(undefined);
  }

  #warn(text: string): void {
    this.#inbox.run(async () => this.channel.emit({ kind: "notice", level: "warning", text })).catch(() => {});
  }

  #send(token: string, message: ToDelivery): void {
    this.connection.send(CHANNELS.delivery(this.job, token), message);
  }
}
