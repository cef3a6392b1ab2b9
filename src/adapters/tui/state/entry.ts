import type { ToolDetail } from "../../../ports/tool.js";
import type { Row } from "../text/row.js";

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

/** One thing in a transcript. Entries are replaced and never changed, so their layout can be cached by identity. */
export type Entry =
  | CallEntry
  | { readonly kind: "user" | "thinking" | "info" | "warning" | "error" | "diff"; readonly text: string }
  /** A block of Markdown. One that is `continued` follows the block before it without a gap. */
  | { readonly kind: "answer"; readonly text: string; readonly continued: boolean }
  /** The view's own words, already styled. */
  | { readonly kind: "styled"; readonly rows: readonly Row[] };
