import type { TeamPreview, TeamReport } from "../../../ports/team.js";
import type { ToolDetail } from "../../../ports/tool.js";
import type { ChangeTotals } from "./changes.js";

export interface CallEntry {
  readonly kind: "call";
  readonly id: string;
  readonly name: string;
  readonly verb: string;
  readonly subject: string;
  /** `waiting` is for the user's approval. */
  readonly state: "running" | "waiting" | "ok" | "failed" | "denied" | "stopped";
  /** Its output. */
  readonly text: string;
  readonly detail?: ToolDetail;
  readonly startedAt: number;
  /** The user ran it with `!`, to read what it prints. */
  readonly byUser: boolean;
}

/** What the view itself adds to a transcript. */
export type SummaryEntry =
  | { readonly kind: "welcome"; readonly version: string }
  | { readonly kind: "turn-end"; readonly changes: ChangeTotals }
  | { readonly kind: "team-plan"; readonly preview: TeamPreview }
  /** A team from a stored conversation has no board to open. */
  | { readonly kind: "team-result"; readonly report: TeamReport; readonly hasBoard: boolean };

/** One thing in a transcript. Entries are replaced and never changed, so their layout can be cached by identity. */
export type Entry =
  | CallEntry
  | { readonly kind: "user" | "thinking" | "info" | "warning" | "error" | "diff"; readonly text: string }
  /** A block of Markdown. One that is `continued` follows the block before it without a gap. */
  | { readonly kind: "answer"; readonly text: string; readonly continued: boolean }
  | SummaryEntry;
