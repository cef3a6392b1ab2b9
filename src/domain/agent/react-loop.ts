import type { RunError } from "../../ports/events.js";
import type { Message, UserBlock } from "../../ports/message.js";
import type { Result } from "../../ports/result.js";
import type { Compactor } from "../compaction/compactor.js";
import { callsOf, finalAnswer, note, requestOf, textOf } from "../conversation/history.js";
import { GO_ON } from "../conversation/markers.js";
import { ANSWER_CHECKS } from "../hooks/answer-checks.js";
import type { ModelClient } from "../model-call/model-client.js";
import { outputLimitError } from "../model-call/output-limit.js";
import type { PromptBuilder } from "../prompt/prompt-builder.js";
import { fail, ok } from "../result.js";
import type { Run } from "../run/run.js";
import type { RunHook } from "../run/run-hook.js";
import type { SteeringQueue } from "../run/steering-queue.js";
import { count } from "../text/amounts.js";
import type { ToolPipeline } from "../tools/pipeline.js";
import { attachMentions } from "./attach.js";
import { dispatch } from "./dispatch.js";
import { RepetitionGuard } from "./repetition.js";
import type { Reply, ReplyRequester } from "./reply-requester.js";

const MAX_CUT_OFFS_IN_A_ROW = 3;

/** Reason, act, observe. One pass is a step: a request to the model, and the calls in its reply. */
export class ReactLoop {
  constructor(
    private readonly replies: ReplyRequester,
    private readonly pipeline: ToolPipeline,
    private readonly prompts: PromptBuilder,
    private readonly steering: SteeringQueue,
    private readonly cutOffs: CutOffs,
    private readonly hooks: readonly RunHook[],
    private readonly maxSteps: number,
  ) {}

  /** The prompt with what hooks add to it, unless one refuses it. */
  async admit(
    run: Run,
    blocks: readonly UserBlock[],
    isAside = false,
  ): Promise<Result<readonly UserBlock[], RunError>> {
    const notes: UserBlock[] = [];
    for (const hook of this.hooks) {
      const added = await hook.beforePrompt?.(requestOf({ role: "user", blocks }), run, isAside);
      if (added?.ok === false) return added;
      if (added?.value) notes.push(note(added.value));
    }
    return ok([...blocks, ...notes]);
  }

  /** Takes steps until the model answers without a call, and no hook objects. `lastCheck` is this run's own hook. */
  async run(run: Run, lastCheck: RunHook = {}): Promise<Result<void, RunError>> {
    const checks = [...ANSWER_CHECKS, ...this.hooks, lastCheck];
    const objections = new Map<RunHook, number>();
    const repetition = new RepetitionGuard();
    let cutOffsInARow = 0;
    /** The last answer, if only steering kept it from ending the run. */
    let standingAnswer: Message | undefined;

    for (let step = 0; step < this.maxSteps; step++) {
      await this.#prepareStep(run);
      if (run.haltedBy) return fail(run.haltedBy);
      if (standingAnswer && standingAnswer === run.state.messages.at(-1)) {
        // Hooks refused the steering, so the model has nothing new to answer.
        if (this.steering.closeIfEmpty(run)) return ok();
        continue;
      }

      const reply = await this.replies.requestWithRepair(run);
      if (!reply.ok) return reply;
      const calls = callsOf(reply.value.message);
      await dispatch(run, calls, this.pipeline);
      if (run.haltedBy) return fail(run.haltedBy);
      // A real call shows that the model has recovered from an empty answer, or from writing calls as text.
      if (calls.length > 0) for (const hook of ANSWER_CHECKS) objections.delete(hook);

      cutOffsInARow = isCutOff(reply.value) ? cutOffsInARow + 1 : 0;
      if (cutOffsInARow > 0) {
        const recovered = await this.cutOffs.recover(run, reply.value, cutOffsInARow);
        if (!recovered.ok) return recovered;
        continue;
      }

      const isAnswer = calls.length === 0 && reply.value.stop !== "pause";
      const objection = isAnswer
        ? await objectionTo(run, checks, objections)
        : repetition.check(calls, run.state.messages.at(-1));
      if (!objection.ok) return objection;
      if (objection.value) await run.tell(objection.value);
      else if (isAnswer && this.steering.closeIfEmpty(run)) return ok();
      else if (isAnswer) standingAnswer = run.state.messages.at(-1);
    }
    const message = `the limit of ${count(this.maxSteps, "step")} was reached.`;
    return run.fail({ kind: "turn_budget", message, remedy: { code: "raise_step_limit" } });
  }

  async #prepareStep(run: Run): Promise<void> {
    for (const hook of this.hooks) await hook.beforeStep?.(run);
    await this.prompts.syncPrefix(run);
    if (run.haltedBy) return;
    for (const text of this.steering.notes.splice(0)) await run.tell(text);
    for (const input of this.steering.drain()) {
      const blocks = await this.admit(run, [{ kind: "text", text: input }]);
      if (blocks.ok) await run.record({ type: "user", message: { role: "user", blocks: blocks.value } });
      await run.emit({ kind: "steered", input });
      if (!blocks.ok) await run.warn(run.masked(blocks.error.message));
      else await attachMentions(run, input, this.pipeline);
    }
  }
}

/** The first hook's reason why the answer won't do. `counts` holds each hook's earlier objections. */
async function objectionTo(
  run: Run,
  hooks: readonly RunHook[],
  counts: Map<RunHook, number>,
): Promise<Result<string | undefined, RunError>> {
  if (run.background) return ok((await run.background.next()).output);
  for (const hook of hooks) {
    const earlier = counts.get(hook) ?? 0;
    const verdict = await hook.beforeSettle?.(finalAnswer(run.state.messages), earlier, run);
    if (run.haltedBy) return fail(run.haltedBy);
    if (!verdict || (verdict.ok && verdict.value === undefined)) continue;
    counts.set(hook, earlier + 1);
    return verdict;
  }
  return ok(undefined);
}

function isCutOff({ message, stop }: Reply): boolean {
  return stop === "length" || callsOf(message).some(({ malformed }) => malformed === "cut_off");
}

/** Recovers from replies that the output limit cut off. It never repeats a request that would be cut off again. */
export class CutOffs {
  constructor(
    private readonly model: ModelClient,
    private readonly compactor: Compactor,
  ) {}

  /** Readies the run for another request, or says why it must stop. */
  async recover(run: Run, { message, stop, limit }: Reply, inARow: number): Promise<Result<void, RunError>> {
    const calls = callsOf(message);
    if (inARow === MAX_CUT_OFFS_IN_A_ROW) {
      return run.fail(outputLimitError(`the model's reply was cut off ${MAX_CUT_OFFS_IN_A_ROW} times in a row`, limit));
    }
    if (calls.length === 0 && textOf(message).trim() !== "") return ok(await run.tell(GO_ON));
    // A cut-off call's result tells the model to send less. Cut-off thinking can't be continued, so raise the limit.
    const isRaised = stop === "length" && this.model.raiseOutputLimit(limit);
    if (calls.length > 0 || isRaised) return ok();
    if (limit.setBy === "window" && (await this.compactor.compactNow(run)).ok) return ok();
    return run.fail(outputLimitError("the model was cut off while still thinking", limit));
  }
}
