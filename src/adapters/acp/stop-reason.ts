import type { StopReason } from "@agentclientprotocol/sdk";
import type { RunError } from "../../ports/events.js";

const STOP_REASONS: Partial<Record<NonNullable<RunError["code"]> | RunError["kind"], StopReason>> = {
  refusal: "refusal",
  output_limit: "max_tokens",
  turn_budget: "max_turn_requests",
  cost_budget: "max_turn_requests",
};

/** Undefined for a failure that the protocol has no stop reason for. */
export function stopReasonOf({ kind, code }: RunError): StopReason | undefined {
  return STOP_REASONS[code ?? kind];
}
