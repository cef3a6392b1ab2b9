import type { StoredApproval } from "../../ports/conversation.js";
import type { ApprovalDecision, ApprovalRequest, Approver } from "../../ports/permission.js";
import { pendingCalls } from "../conversation/history.js";
import { hashText } from "../text/hash.js";
import type { Run } from "./run.js";

type Answer = StoredApproval["answers"][number];

/** Pauses a run at its first question, so that no process has to wait for the answer. An answer is good for one call. */
export class DeferredApprovals implements Approver {
  #unused: Answer[];
  readonly #used: { readonly answer: Answer; readonly action: ApprovalRequest["action"] }[] = [];
  /** The answer that began this run. */
  readonly #latest: Answer | undefined;
  /** The first call that was waiting when the run began. */
  readonly #resumedCall: string | undefined;
  #asked: ApprovalRequest | undefined;

  /** `decision` answers the conversation's pending approval, and a new prompt withdraws it. */
  constructor(
    private readonly run: Run,
    decision: ApprovalDecision | undefined,
    hasPrompt: boolean,
  ) {
    const { approval, messages } = run.state;
    // Refusing a call closes it, and leaves nothing to ask again.
    const isAskedAgain = approval && decision && (decision.allow || !approval.call);
    this.#latest = isAskedAgain ? { question: hashOf(approval.request), decision } : undefined;
    this.#unused =
      approval && !hasPrompt && (isAskedAgain || !decision) ? approval.answers.concat(this.#latest ?? []) : [];
    this.#resumedCall = pendingCalls(messages)[0]?.id;
  }

  /** Whether the answer that began this run still waits for its question. */
  get hasUnusedAnswer(): boolean {
    return this.#unused.some((answer) => answer === this.#latest);
  }

  /** Keeps that answer from serving a later call, once its own has gone ahead without asking. */
  dropUnusedAnswer(): void {
    this.#unused = this.#unused.filter((answer) => answer !== this.#latest);
  }

  async ask(request: ApprovalRequest): Promise<ApprovalDecision> {
    const question = hashOf(request);
    const index = this.#unused.findIndex((answer) => answer.question === question);
    const [answer] = index < 0 ? [] : this.#unused.splice(index, 1);
    if (answer) {
      this.#used.push({ answer, action: request.action });
      return answer.decision;
    }
    this.#asked ??= request;
    this.run.pause();
    return { allow: false, reason: "the user has not answered yet" };
  }

  /** Stores the question that paused the run. `startsOver` says whether the first waiting call will ask anew. */
  async store(startsOver: boolean, reads: StoredApproval["reads"]): Promise<void> {
    if (!this.#asked) return;
    const { messages } = this.run.state;
    const [call] = pendingCalls(messages);
    const needsUsed = startsOver && call !== undefined && call.id === this.#resumedCall;
    // A command that stopped at one host will be made again, and will first reach the hosts that it reached before.
    const needsHosts = this.#asked.action === "connect";
    const needed = this.#used.filter(({ action }) => needsUsed || (needsHosts && action === "connect"));
    const answers = [...needed.map(({ answer }) => answer), ...this.#unused];
    const id = `approval-${hashText(`${messages.length} ${call?.id} ${hashOf(this.#asked)}`)}`;
    const approval = { id, request: this.#asked, call: this.run.pausedCall, reads, answers };
    await this.run.record({ type: "approval", approval });
  }
}

/** A write whose diff has changed since it was shown is another question. */
function hashOf({ action, subject, hunks }: ApprovalRequest): string {
  return hashText(JSON.stringify([action, subject, hunks]));
}
