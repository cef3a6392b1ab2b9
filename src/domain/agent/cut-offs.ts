import type { RunError } from "../../ports/events.js";
import type { Result } from "../../ports/result.js";
import type { Compactor } from "../compaction/compactor.js";
import { callsOf, GO_ON, textOf } from "../conversation/history.js";
import type { ModelClient } from "../model-call/model-client.js";
import { outputLimitError } from "../model-call/output-limit.js";
import { fail, ok } from "../result.js";
import type { Run } from "../run/run.js";
import type { Reply } from "./request-with-repair.js";

const MAX_IN_A_ROW = 3;

/** Carries one run past replies that the output limit cut off. No request is repeated that can't end differently. */
export class CutOffs {
  #inARow = 0;

  constructor(
    private readonly model: ModelClient,
    private readonly compactor: Compactor,
  ) {}

  /** Gives true if the reply was cut off, and the run is ready for another request. */
  async recover(run: Run, { message, stop, limit }: Reply): Promise<Result<boolean, RunError>> {
    const calls = callsOf(message);
    if (stop !== "length" && !calls.some(({ malformed }) => malformed === "cut_off")) {
      this.#inARow = 0;
      return ok(false);
    }
    if (++this.#inARow === MAX_IN_A_ROW) {
      return fail(outputLimitError(`the model's reply was cut off ${MAX_IN_A_ROW} times in a row`, limit));
    }
    if (calls.length === 0 && textOf(message).trim() !== "") {
      await run.tell(GO_ON);
      return ok(true);
    }
    // A call's result tells the model to send less. Thinking can't be carried on, so it needs more room.
    const isRaised = stop === "length" && this.model.raiseOutputLimit(limit);
    if (calls.length > 0 || isRaised) return ok(true);
    if (limit.setBy === "window" && (await this.compactor.compactNow(run)).ok) return ok(true);
    return fail(outputLimitError("the model was cut off while still thinking", limit));
  }
}
