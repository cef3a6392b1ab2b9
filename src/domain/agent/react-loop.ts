import type { RunError } from "../../ports/events.js";
import type { Result } from "../../ports/result.js";
import { callsOf, finalAnswer } from "../conversation/history.js";
import { textCalls } from "../hooks/text-calls.js";
import type { PromptBuilder } from "../prompt/prompt-builder.js";
import { fail, ok } from "../result.js";
import type { Run } from "../run/run.js";
import type { RunHook } from "../run/run-hook.js";
import type { SteeringQueue } from "../run/steering-queue.js";
import { count } from "../text/amounts.js";
import { CutOffs } from "./cut-offs.js";
import { dispatch } from "./dispatch.js";
import { RepetitionGuard } from "./repetition.js";
import { type ReplyParts, requestWithRepair } from "./request-with-repair.js";

/** Small models sometimes stop without a word, which must not pass for success. */
const SAY_SOMETHING: RunHook = {
  async beforeSettle(answer, objections) {
    if (answer.trim() !== "") return ok(undefined);
    if (objections === 0) return ok("Your reply was empty. Go on with the task, or give your answer.");
    return fail({
      kind: "model_failed",
      message: "the model gave an empty reply twice. Try again, or use another model.",
    });
  },
};

/** Our own checks of an answer. A real call shows that the model has recovered, so it resets their counts. */
const ANSWER_CHECKS = [SAY_SOMETHING, textCalls];

export interface LoopParts extends ReplyParts {
  readonly setup: PromptBuilder;
  readonly inbox: SteeringQueue;
  readonly hooks: readonly RunHook[];
  readonly maxIterations: number;
}

/** Reason, act, observe: asks the model and runs its calls, until it answers without one. */
export async function react(run: Run, parts: LoopParts): Promise<Result<void, RunError>> {
  const objections = new Map<RunHook, number>();
  const cutOffs = new CutOffs(parts.model, parts.compactor);
  const repetition = new RepetitionGuard();

  for (let step = 0; step < parts.maxIterations; step++) {
    await prepareStep(run, parts);
    if (run.haltedBy) return fail(run.haltedBy);

    const reply = await requestWithRepair(run, parts);
    if (!reply.ok) return reply;
    const calls = callsOf(reply.value.message);
    await dispatch(run, calls, parts.pipeline);
    if (run.haltedBy) return fail(run.haltedBy);

    const wasCutOff = await cutOffs.recover(run, reply.value);
    if (!wasCutOff.ok) return wasCutOff;
    if (calls.length > 0) for (const hook of ANSWER_CHECKS) objections.delete(hook);
    if (wasCutOff.value) continue;

    const isAnswer = calls.length === 0 && reply.value.stop !== "pause";
    const objection = isAnswer
      ? await objectionTo(run, [...ANSWER_CHECKS, ...parts.hooks], objections)
      : repetition.check(calls, run.state.messages.at(-1));
    if (!objection.ok) return objection;
    if (objection.value) await run.tell(objection.value);
    else if (isAnswer && parts.inbox.closeIfEmpty(run)) return ok();
  }
  const message = `the limit of ${count(parts.maxIterations, "step")} was reached. Raise --max-iterations, or ask for less.`;
  return fail({ kind: "turn_budget", message });
}

async function prepareStep(run: Run, { hooks, inbox, setup }: LoopParts): Promise<void> {
  for (const hook of hooks) await hook.beforeStep?.(run);
  await setup.syncPrefix(run);
  if (run.haltedBy) return;
  for (const input of inbox.drain()) {
    await run.record({ type: "user", message: { role: "user", blocks: [{ kind: "text", text: input }] } });
    await run.emit({ kind: "steered", input });
  }
}

/** The first hook's reason why the answer won't do. */
async function objectionTo(
  run: Run,
  hooks: readonly RunHook[],
  counts: Map<RunHook, number>,
): Promise<Result<string | undefined, RunError>> {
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
