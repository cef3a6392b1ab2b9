import type { ApprovalRequest, PermissionMode } from "../../ports/permission.js";
import type { Remedy } from "../../ports/remedy.js";
import type { SandboxPolicy, SandboxStatus } from "../../ports/shell.js";
import type { RuleBook, RuleSubject } from "./rule-book.js";

export interface ApprovalNeed
  extends Pick<ApprovalRequest, "action" | "subject" | "reason" | "rules" | "offersAllEdits"> {
  /** The narrowest mode in which this would go unasked. */
  readonly unaskedIn: PermissionMode;
  /** What would remove the reason. */
  readonly remedy?: Remedy;
  /** What would let it through with nobody to ask. Nothing does, if a rule demands the question. */
  readonly allowedBy?: Remedy;
}

export interface Permission {
  readonly question?: ApprovalNeed;
  readonly confinement?: SandboxPolicy;
  readonly onlyReads?: boolean;
}

export type PermissionDecision = { readonly refusal: string } | Permission;

export interface PolicyContext extends Partial<Pick<RuleSubject, "tool" | "command" | "place">> {
  readonly mode: PermissionMode;
  readonly boundary: SandboxPolicy;
  /** The access's path, with links followed. */
  readonly path: string;
  /** Other paths that lead there, such as the one that was written. */
  readonly aliases?: readonly string[];
  readonly restrictReads?: boolean;
  /** Known for commands. */
  readonly sandbox?: SandboxStatus;
  readonly rules?: RuleBook;
  /** Names and `*.` patterns of the hosts that need no question. */
  readonly hosts?: readonly string[];
}

export const READ_ONLY = { refusal: "this session is read-only" };
export const ASK_MODE = "the mode is ask";

export function ask(
  action: ApprovalNeed["action"],
  subject: string,
  reason: string,
  unaskedIn: PermissionMode,
  more?: Partial<ApprovalNeed>,
): { readonly question: ApprovalNeed } {
  return {
    question: { action, subject, reason, unaskedIn, allowedBy: { code: "widen_mode", mode: unaskedIn }, ...more },
  };
}
