import type { Spending } from "./conversation.js";
import type { RunError } from "./events.js";
import type { Result } from "./result.js";

export interface Reservation {
  /** Replaces the reservation with what the request really cost. Call it exactly once. */
  settle(spent: Spending | undefined): void;
}

export interface CostEstimate {
  readonly model: string;
  /** The most that the request can cost, in US dollars. Absent if the model has no price. */
  readonly worstCase?: number;
}

/** One cap over every request of a lead, its teammates and its summaries. */
export interface Budget {
  /** US dollars. Absent if there is no cap, or if what is left isn't known here. */
  readonly left?: number | undefined;
  reserve(estimate: CostEstimate, signal: AbortSignal): Promise<Result<Reservation, RunError>>;
}
