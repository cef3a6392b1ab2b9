import type { RunListener } from "../../ports/events.js";
import type { Schema } from "../standard-schema.js";
import type { Attach } from "./run.js";

export interface RunOptions<S extends Schema = Schema> {
  readonly signal?: AbortSignal;
  /** Hears this run's events, and no other's. */
  readonly onEvent?: RunListener;
  /**
   * With `true`, you answer `approval_requested` events. With `"later"`, the run ends with a stored `approval`, whose
   * answer you submit when you have it. By default whatever needs asking is refused at once.
   */
  readonly approvals?: boolean | "later";
  /** Set it if you will answer `question_asked` events. The model is then offered `ask_user`. */
  readonly questions?: boolean;
  /** The answer must be JSON that passes this schema, and its value is the outcome's `output`. */
  readonly outputSchema?: S;
  /** Reads what steering mentions, and what `typed` does. */
  readonly attach?: Attach;
  /** The part of the prompt that the user wrote, as against piped text. */
  readonly typed?: string;
}

const NAMES: readonly string[] = [
  "signal",
  "onEvent",
  "approvals",
  "questions",
  "outputSchema",
  "attach",
  "typed",
] satisfies (keyof RunOptions)[];

/** Types don't reach JavaScript callers, and a misspelt option must not leave a run without it. */
export function checkRunOptions(options: RunOptions): void {
  const [unknown] = Object.entries(options).find(([name, value]) => value !== undefined && !NAMES.includes(name)) ?? [];
  if (unknown) throw new TypeError(`"${unknown}" is not an option of a run; those are ${NAMES.join(", ")}`);
  const { approvals = false } = options;
  if (typeof approvals !== "boolean" && approvals !== "later") {
    throw new TypeError('`approvals` must be true, false or "later"');
  }
}
