import type { StoredApproval } from "../../ports/conversation.js";
import type { RunError, Snapshot } from "../../ports/events.js";
import type { UserBlock } from "../../ports/message.js";
import type { ApprovalAnswer, ApprovalRequest } from "../../ports/permission.js";
import type { Result } from "../../ports/result.js";
import type { Compactor } from "../compaction/compactor.js";
import type { Conversation } from "../conversation/conversation.js";
import { finalAnswer, note, pendingCalls, textOf } from "../conversation/history.js";
import { modelName } from "../conversation/usage.js";
import type { OutputCheck } from "../hooks/output-schema.js";
import type { ModelClient } from "../model-call/model-client.js";
import type { SecretMask } from "../permissions/secret-mask.js";
import type { PromptBuilder } from "../prompt/prompt-builder.js";
import { fail, ok } from "../result.js";
import { DeferredApprovals } from "../run/deferred-approvals.js";
import type { Run } from "../run/run.js";
import type { RunQueue } from "../run/run-queue.js";
import type { ToolPipeline } from "../tools/pipeline.js";
import type { ReadTracker } from "../tools/read-tracker.js";
import type { RunOutcome } from "./api.js";
import { attachMentions } from "./attach.js";
import { closePendingCalls, dispatch, refuse } from "./dispatch.js";
import { isBlank, type TurnInput } from "./input.js";
import type { ReactLoop } from "./react-loop.js";

const EMPTY_PROMPT: RunError = { kind: "invalid_state", message: "the prompt is empty. Say what you want done." };
const NOT_WAITING: RunError = {
  kind: "invalid_state",
  message: "no approval with that id is waiting. It has been answered, or a later prompt has replaced it.",
};

export interface Turn extends TurnInput {
  /** Whether a question pauses the run, as against waiting for an event's answer. */
  readonly defersApprovals: boolean;
  readonly outputCheck?: OutputCheck;
  readonly typed?: string;
}

/** Takes one turn of a conversation: deals with what the last one left, stores the prompt, and runs the loop. */
export class TurnRunner {
  /** The conversation of the last turn. Only a first turn resumes what an earlier process left unfinished. */
  #lastConversation: Conversation | undefined;

  constructor(
    private readonly runs: RunQueue,
    private readonly loop: ReactLoop,
    private readonly client: ModelClient,
    private readonly pipeline: ToolPipeline,
    private readonly prompts: PromptBuilder,
    private readonly compactor: Compactor,
    private readonly reads: ReadTracker,
    private readonly mask: SecretMask,
  ) {}

  /** Whether an earlier process left a call, such as a team, that the next turn will carry on with. */
  hasCallToResume(conversation: Conversation): boolean {
    if (conversation === this.#lastConversation || conversation.state.approval) return false;
    return pendingCalls(conversation.state.messages).some((call) => this.pipeline.toolFor(call)?.resumable);
  }

  async take(run: Run, turn: Turn): Promise<RunOutcome> {
    const deferred = turn.defersApprovals
      ? new DeferredApprovals(run, turn.answer, turn.blocks !== undefined)
      : undefined;
    this.runs.approvals.deferTo = deferred;
    const started = await this.#start(run, turn, deferred);
    const outcome = started.ok ? await this.#answer(run, turn.outputCheck) : started;
    this.runs.steering.abandon(run);
    if (!outcome.ok) await run.stopBackground(outcome.error);
    await run.recorder?.end();
    if (run.isPaused) {
      const [waiting] = pendingCalls(run.state.messages);
      await deferred?.store(!(waiting && this.pipeline.toolFor(waiting)?.resumable), this.reads.known());
    }
    const failure = outcome.ok ? undefined : (run.haltedBy ?? outcome.error);
    return this.#conclude(run, run.isPaused ? undefined : failure, turn.outputCheck);
  }

  snapshotOf(conversation: Conversation, run: Run | undefined): Snapshot {
    const { id, messages, spent, approval } = conversation.state;
    return {
      runId: run?.id ?? "",
      sessionId: id,
      phase: run?.phase ?? "idle",
      messages: [...messages],
      pending: pendingCalls(messages),
      usageTotal: spent.usage,
      model: modelName(this.client.gateway.card),
      ...(approval && { approval: { id: approval.id, request: approval.request } }),
    };
  }

  /** Readies the history for the model. The `snapshot` event follows the storing of the input, unless a call resumes. */
  async #start(run: Run, turn: Turn, deferred?: DeferredApprovals): Promise<Result<void, RunError>> {
    const { pipeline } = this;
    const announce = () => run.emit({ kind: "snapshot", snapshot: this.snapshotOf(run.conversation, run) });
    // A resumed call that paused would keep the prompt from being stored, so the model is left to make it again.
    const resumesCall = this.hasCallToResume(run.conversation) && !(deferred && turn.blocks);
    const prompt = await this.#admit(run, turn);
    if (resumesCall || !prompt.ok) await announce();
    if (!prompt.ok) return prompt;
    this.#lastConversation = run.conversation;

    const { approval, messages } = run.state;
    if (approval && !prompt.value) {
      await run.record({ type: "approval" });
      await announce();
      return ok(await this.#resumeAfter(approval, run, turn.answer, deferred));
    }
    // A history that was passed in may end with the prompt.
    if (!prompt.value && messages.length > 0) await this.prompts.begin(run, textOf(messages[0]));
    await closePendingCalls(run, pipeline, resumesCall);
    // Recording a prompt would close an interrupted call, which could then never be resumed.
    if (prompt.value && !(resumesCall && run.haltedBy)) await this.prompts.recordPrompt(run, prompt.value);
    if (!resumesCall) await announce();
    if (turn.typed && !run.haltedBy) await attachMentions(run, turn.typed, pipeline);
    return ok();
  }

  async #resumeAfter(approval: StoredApproval, run: Run, answer?: ApprovalAnswer, deferred?: DeferredApprovals) {
    this.reads.restore(approval.reads);
    if (answer?.allow === false && approval.call)
      await refuse(run, approval.call, describeAnswer(answer, approval.request));
    await dispatch(run, pendingCalls(run.state.messages), this.pipeline);
    if (approval.call) deferred?.dropUnusedAnswer();
    if (answer && deferred?.hasUnusedAnswer && !run.haltedBy) await run.tell(describeAnswer(answer, approval.request));
  }

  /** The prompt to store, if there is one. A refused prompt, or one that was stopped while it waited, is never stored. */
  async #admit(run: Run, turn: Turn): Promise<Result<readonly UserBlock[] | undefined, RunError>> {
    const { blocks, answer, outputCheck } = turn;
    if (run.haltedBy) return fail(run.haltedBy);
    if (isBlank(turn)) return fail(EMPTY_PROMPT);
    if (answer && answer.approval !== run.state.approval?.id) return fail(NOT_WAITING);
    const usable = await outputCheck?.checkSchema();
    if (usable?.ok === false) return usable;
    await this.client.gateway.discoverLimits?.(run.signal);
    if (!blocks) return ok(undefined);
    const prompt = await this.loop.admit(run, outputCheck ? [...blocks, note(outputCheck.instruction)] : blocks);
    const refusal = prompt.ok && this.compactor.refusalOf(prompt.value);
    return refusal ? fail(refusal) : prompt;
  }

  /** Asks the model, unless the history already ends with an answer that will do. */
  async #answer(run: Run, outputCheck?: OutputCheck): Promise<Result<void, RunError>> {
    if (run.haltedBy) return fail(run.haltedBy);
    const { messages } = run.state;
    if (messages.length === 0) return ok();
    if (messages.at(-1)?.role === "assistant") {
      const objection = await outputCheck?.beforeSettle(finalAnswer(messages), 0);
      if (!objection?.ok || objection.value === undefined) return ok();
      await run.tell(objection.value);
    }
    return this.loop.run(run, outputCheck);
  }

  async #conclude(run: Run, failure: RunError | undefined, outputCheck?: OutputCheck): Promise<RunOutcome> {
    const error = failure && this.#masked(failure);
    run.phase = error ? "faulted" : "settled";
    const snapshot = { ...this.snapshotOf(run.conversation, run), ...(error && { error }) };
    await run.emit(error ? { kind: "faulted", error, snapshot } : { kind: "settled", snapshot });
    if (error || run.isPaused) return { ...snapshot, answer: "" };
    return { ...snapshot, answer: finalAnswer(snapshot.messages), ...(outputCheck && { output: outputCheck.output }) };
  }

  #masked(error: RunError): RunError {
    const cause = error.cause && { ...error.cause, message: this.mask.apply(error.cause.message) };
    return { ...error, message: this.mask.apply(error.message), ...(cause && { cause }) };
  }
}

function describeAnswer(answer: ApprovalAnswer, { action, subject }: ApprovalRequest): string {
  const need = `${action} ${subject}`;
  if (answer.allow) return `The user has now allowed "${need}". Make the call that needed it again.`;
  return `The user has refused "${need}"${answer.reason ? `: ${answer.reason}` : "."}`;
}
