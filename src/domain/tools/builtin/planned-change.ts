import type { FileContent } from "../../../ports/files.js";
import type { Result } from "../../../ports/result.js";

export interface PlannedChange {
  readonly before: string;
  readonly after: string;
  /** If `before` and `after` are of an excerpt, the number of lines above it. */
  readonly linesAbove?: number;
  readonly bytes: Uint8Array;
  /** What the model is told on success. */
  readonly report: string;
}

/** Works out a change from the file as it is now. `known` says that the agent has seen exactly this content. */
export type Planner = (current: FileContent | undefined, known: boolean) => Result<PlannedChange>;

export interface Change {
  readonly planner: Planner;
  /** Set if the change depends only on the places that hold these texts. */
  readonly quotes?: readonly string[];
}
