import type { RunError } from "../../ports/events.js";
import type { Result } from "../../ports/result.js";
import type { Compactor } from "../compaction/compactor.js";
import { callsOf, textOf } from "../conversation/history.js";
import { GO_ON } from "../conversation/markers.js";
import type { ModelClient } from "../model-call/model-client.js";
import { outputLimitError } from "../model-call/output-limit.js";
import { ok } from "../result.js";
import type { Run } from "../run/run.js";
import type { Reply } from "./reply-requester.js";

const MAX_IN_A_ROW = 3;

export function isCutOff({ message, stop }: Reply): boolean {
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
    if (inARow === MAX_IN_A_ROW) {
      return run.fail(outputLimitError(`the model's reply was cut off ${MAX_IN_A_ROW} times in a row`, limit));
    }
    if (calls.length === 0 && textOf(message).trim() !== "") return ok(await run.tell(GO_ON));
    // A cut-off call's result tells the model to send less. Cut-off thinking can't be continued, so raise the limit.
    const isRaised = stop === "length" && this.model.raiseOutputLimit(limit);
    if (calls.length > 0 || isRaised) return ok();
    if (limit.setBy === "window" && (await this.compactor.compactNow(run)).ok) return ok();
    return run.fail(outputLimitError("the model was cut off while still thinking", limit));
  }
}
