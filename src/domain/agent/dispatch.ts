import type { ToolCallBlock } from "../../ports/message.js";
import type { ToolResult } from "../../ports/tool.js";
import { pendingCalls } from "../conversation/history.js";
import { INTERRUPTED } from "../conversation/request-writer.js";
import type { Run } from "../run/run.js";
import type { ToolPipeline } from "../tools/pipeline.js";
import { denied, NOT_RUN, stopped } from "../tools/results.js";

const MAX_PARALLEL_READS = 8;

const PAUSED = "Paused before it finished. Make the same call again to carry on from where it stopped.";
const UNAPPROVED = "Not run: it waited for an approval, and the user went on without giving one.";

/** Runs a reply's calls: consecutive reads concurrently, and changes alone. Results are recorded in call order. */
export async function dispatch(run: Run, calls: readonly ToolCallBlock[], pipeline: ToolPipeline): Promise<void> {
  if (calls.length > 0) run.phase = "dispatching";
  /** Set once a pause has stopped a change halfway. The calls after it must not run before it is made again. */
  let isCutShort = false;
  for (const batch of batches(calls, pipeline)) {
    const started = !run.haltedBy;
    const running = batch.map((call) => ({ call, outcome: started ? start(run, call, pipeline) : undefined }));
    for (const { call, outcome } of running) {
      const result = (await outcome) ?? NOT_RUN;
      if (run.isPaused && !isCutShort) {
        const isRead = pipeline.toolFor(call)?.effect === "read";
        if (result === NOT_RUN && started && !isRead) run.pausedCall = call.id;
        if (result === NOT_RUN || (isRead && result.isError)) continue;
      }
      // A resumable call stays open when its run is halted, so that resuming the conversation resumes the call.
      const staysOpen = started && run.haltedBy && result.isError && pipeline.toolFor(call)?.resumable;
      if (run.isPaused && result.isError && !staysOpen) isCutShort = true;
      if (!staysOpen) await record(run, call, result);
      if (started) await announce(run, call, result);
    }
  }
}

/** Closes a waiting call that the user has refused. */
export async function refuse(run: Run, id: string, reason: string): Promise<void> {
  const call = pendingCalls(run.state.messages).find((pending) => pending.id === id);
  if (!call) return;
  const result = denied(run.masked(reason));
  await record(run, call, result);
  await announce(run, call, result);
}

/** Closes the calls that an earlier run left open. None runs again, unless it is resumable and `resume` is set. */
export async function closePendingCalls(run: Run, pipeline: ToolPipeline, resume: boolean): Promise<void> {
  const reason = run.state.approval ? UNAPPROVED : INTERRUPTED;
  for (const call of pendingCalls(run.state.messages)) {
    const resumable = pipeline.toolFor(call)?.resumable;
    if (resumable && resume) await dispatch(run, [call], pipeline);
    else await record(run, call, stopped(resumable ? PAUSED : reason));
  }
}

export async function start(run: Run, call: ToolCallBlock, pipeline: ToolPipeline): Promise<ToolResult> {
  await run.emit({ kind: "tool_started", id: call.id, name: call.name, input: call.input });
  return pipeline.execute(call, run);
}

export async function announce(run: Run, { id, name }: ToolCallBlock, result: ToolResult): Promise<void> {
  const { output, isError = false, detail, tasks } = result;
  await run.emit({ kind: "tool_finished", id, name, outcome: { id, output, isError, detail } });
  if (tasks) await run.emit({ kind: "tasks", items: tasks });
}

function record(run: Run, call: ToolCallBlock, result: ToolResult): Promise<void> {
  const { output, isError = false, images, detail, tasks } = result;
  const extras = { ...(images && { images }), ...(detail && { detail }) };
  return run.record({
    type: "result",
    result: { kind: "tool_result", callId: call.id, output, isError, ...extras },
    tasks,
  });
}

function batches(calls: readonly ToolCallBlock[], pipeline: ToolPipeline): ToolCallBlock[][] {
  const all: ToolCallBlock[][] = [];
  let reads: ToolCallBlock[] | undefined;
  for (const call of calls) {
    const isRead = pipeline.toolFor(call)?.effect === "read";
    if (isRead && reads && reads.length < MAX_PARALLEL_READS) {
      reads.push(call);
    } else {
      all.push([call]);
      reads = isRead ? all.at(-1) : undefined;
    }
  }
  return all;
}
