import type { ModelFailure } from "../../ports/model.js";
import type { Result } from "../../ports/result.js";
import type { RetrySettings } from "../../ports/settings.js";
import { fail, ok } from "../result.js";
import { formatDuration } from "../text/amounts.js";

export const DEFAULT_RETRY: RetrySettings = { maxAttempts: 6, idleTimeoutSecs: 300 };

const FIRST_DELAY_MS = 500;
const MAX_BACKOFF_MS = 30_000;
const MAX_REQUESTED_DELAY_MS = 120_000;

/** How long to wait after a failed attempt, or why to give up. `jitter` is from 0 to 1. */
export function retryDelay(
  failure: ModelFailure,
  attempt: number,
  maxAttempts: number,
  jitter: number,
): Result<number, ModelFailure> {
  if (failure.kind !== "transient") return fail(failure);
  const giveUp = (advice: string) => fail<ModelFailure>({ kind: "fatal", message: `${failure.message} (${advice})` });
  const requested = failure.retryAfterMs ?? 0;
  if (requested > MAX_REQUESTED_DELAY_MS) {
    return giveUp(`the provider asks for a wait of ${formatDuration(requested)}; try again then, or use another model`);
  }
  if (attempt >= maxAttempts) return giveUp(`gave up after attempt ${attempt}; try again later, or use another model`);
  const backoff = Math.min(FIRST_DELAY_MS * 2 ** (attempt - 1), MAX_BACKOFF_MS) * (1 - jitter / 4);
  return ok(Math.round(failure.retryAfterMs ?? backoff));
}
