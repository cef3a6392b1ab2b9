import type { RunError } from "../../../ports/events.js";
import type { TaskOutcome } from "../../../ports/executor.js";
import { ABORTED } from "../../abort.js";

export const STOPPED: TaskOutcome = { text: "", error: ABORTED };

export function failure(kind: RunError["kind"], message: string): TaskOutcome {
  return { text: "", error: { kind, message } };
}

/** An interrupted job may be sent again, and must then run again. */
export function isInterruption({ error }: TaskOutcome): boolean {
  return error?.kind === "aborted" || error?.kind === "cost_budget" || error?.kind === "invalid_state";
}
