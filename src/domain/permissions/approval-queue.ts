import type { Emit } from "../../ports/events.js";
import type { ApprovalDecision, ApprovalRequest, Approver } from "../../ports/permission.js";
import { unlessAborted } from "../abort.js";
import { SerialQueue } from "../serial-queue.js";

const UNATTENDED: ApprovalDecision = { allow: false, unattended: true };
const STOPPED: ApprovalDecision = { allow: false, reason: "the turn was stopped" };

/** Puts the questions of a lead and all its teammates to the user as events, one at a time. */
export class ApprovalQueue implements Approver {
  readonly #queue = new SerialQueue();
  /** Takes every question while it is set. */
  deferTo: Approver | undefined;
  #attended = false;
  #asked = 0;
  #open: { readonly id: string; settle(decision: ApprovalDecision): void } | undefined;

  constructor(private readonly emit: Emit) {}

  get isAttended(): boolean {
    return this.#attended;
  }

  /** Says whether anyone will answer. With nobody there, every question is refused at once. */
  attend(attended: boolean): void {
    this.#attended = attended;
    if (!attended) this.#open?.settle(UNATTENDED);
  }

  async ask(request: ApprovalRequest, signal: AbortSignal): Promise<ApprovalDecision> {
    if (this.deferTo) return this.deferTo.ask(request, signal);
    const turn = this.#queue.run(() => this.#put(request, signal));
    return (await unlessAborted(turn, signal)) ?? STOPPED;
  }

  answer(id: string, decision: ApprovalDecision): boolean {
    if (this.#open?.id !== id) return false;
    this.#open.settle(decision);
    return true;
  }

  async #put(request: ApprovalRequest, signal: AbortSignal): Promise<ApprovalDecision> {
    if (!this.#attended) return UNATTENDED;
    if (signal.aborted) return STOPPED;
    const id = `approval-${++this.#asked}`;
    const answered = new Promise<ApprovalDecision>((settle) => {
      this.#open = { id, settle };
    });
    await this.emit({ kind: "approval_requested", id, request });
    const decision = (await unlessAborted(answered, signal)) ?? STOPPED;
    this.#open = undefined;
    await this.emit({ kind: "approval_settled", id, allow: decision.allow });
    return decision;
  }
}
