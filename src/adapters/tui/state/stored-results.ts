import { INTERRUPTED } from "../../../domain/agent/request.js";
import type { ToolOutcome } from "../../../ports/events.js";
import type { ToolResultBlock } from "../../../ports/message.js";
import { teamResultRows } from "../layout/summaries.js";
import type { Row } from "../text/row.js";

const REFUSED = /^(The user refused this|Refused: )/;
const STOPPED = /^Not run: the turn was stopped|^\[stopped\]$/m;
const RAN = /^\[(exit code \d+|timed out .*)\]$/m;

/** A history keeps only what the model read, so a call that was denied or stopped is known by its words. */
export function storedOutcome({ callId, output, isError }: ToolResultBlock): ToolOutcome {
  const outcome = { id: callId, output, isError };
  if (!isError || RAN.test(output)) return outcome;
  if (output === INTERRUPTED || STOPPED.test(output)) return { ...outcome, detail: { kind: "stopped" } };
  return REFUSED.test(output) ? { ...outcome, detail: { kind: "denied" } } : outcome;
}

/** Nothing if the output is not a whole report, as after a refusal or a compaction. */
export function storedTeamRows(output: string): Row[] {
  try {
    return teamResultRows(JSON.parse(output));
  } catch {
    return [];
  }
}
