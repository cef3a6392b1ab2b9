import type { RunError } from "../../ports/events.js";
import type { Message, ToolCallBlock } from "../../ports/message.js";
import type { Result } from "../../ports/result.js";
import { fail, ok } from "../result.js";
import { oneLine } from "../text/clip.js";
import { hashText } from "../text/hash.js";

const NUDGE_AT = 3;
const STOP_AT = 6;
/** A command that sleeps is polling, and may fail this many times as often. */
const POLLING_FACTOR = 5;

/** Notices a run in which a call keeps failing in the same way, while nothing new succeeds. */
export class RepetitionGuard {
  readonly #failures = new Map<string, number>();
  /** Successes since the first failure. A repeated success is part of the loop, and doesn't count as progress. */
  readonly #successes = new Set<string>();
  #hasFailed = false;

  /** Takes a step's calls and the message with their results. Gives what to tell the model, or why to stop. */
  check(calls: readonly ToolCallBlock[], results: Message | undefined): Result<string | undefined, RunError> {
    let worst = { level: 0, times: 0, name: "", output: "" };
    const counted = new Set<string>();
    for (const { callId, output, isError } of results?.role === "tool" ? results.blocks : []) {
      const call = calls.find(({ id }) => id === callId);
      this.#hasFailed ||= isError;
      if (!call || !this.#hasFailed) continue;
      const key = hashText(JSON.stringify([call.name, call.input, withoutNoise(output)]));
      if (!isError && !this.#successes.has(key)) this.#failures.clear();
      if (!isError) this.#successes.add(key);
      if (!isError || counted.has(key)) continue;
      counted.add(key);
      const times = (this.#failures.get(key) ?? 0) + 1;
      this.#failures.set(key, times);
      const level = times / (isPolling(call) ? POLLING_FACTOR : 1);
      if (level > worst.level) worst = { level, times, name: call.name, output };
    }
    const repeated = `the same ${worst.name} call failed ${worst.times} times in the same way`;
    if (worst.level >= STOP_AT) {
      const message = `${repeated}: "${oneLine(worst.output, 200)}". Give the model a hint, or use another.`;
      return fail({ kind: "model_failed", code: "repetition", message });
    }
    const advice = "Don't send it again. Read the error, and try another way, or say what stops you.";
    return ok(worst.level === NUDGE_AT ? `Stop: ${repeated}. ${advice}` : undefined);
  }
}

function isPolling({ input }: ToolCallBlock): boolean {
  return typeof input.command === "string" && /\bsleep \d/.test(input.command);
}

/** Times, addresses and temp paths differ between two runs of a failing test. */
function withoutNoise(output: string): string {
  return output.replace(/\b\d+([.:]\d+)+|\b\d+(?= ?m?s\b)|\b0x[\da-f]+|\/te?mp\/\S+/gi, "");
}
