import type { DiffHunk } from "./files.js";
import type { Result } from "./result.js";
import type { SandboxPolicy } from "./shell.js";

export type PermissionMode = (typeof PERMISSION_MODES)[number];
/** From the strictest to the most permissive. */
export const PERMISSION_MODES = ["read-only", "ask", "workspace", "full"] as const;

/** Rules such as `Bash(git push:*)` and `Read(./secrets/**)`. Deny wins over ask, and ask over allow. */
export interface PermissionRules {
  readonly allow?: readonly string[];
  readonly ask?: readonly string[];
  readonly deny?: readonly string[];
}

/** What a call needs. Paths are absolute, or relative to the working folder. */
export type Access =
  | { readonly kind: "none" }
  | { readonly kind: "read"; readonly path: string }
  | {
      readonly kind: "write";
      readonly path: string;
      /** The change that would be made to the real path. Called only when the user is asked. */
      preview?(realPath: string): Promise<Result<readonly DiffHunk[]>>;
    }
  | { readonly kind: "command"; readonly command: string; readonly unsandboxed?: boolean }
  | { readonly kind: "network"; readonly url: string; readonly isPrivate?: boolean; readonly carriesOwnText?: boolean }
  /** A connection that a sandboxed command is opening. */
  | { readonly kind: "host"; readonly host: string; readonly command: string }
  /** A tool whose reach we can't see: an MCP server's or an embedder's. */
  | { readonly kind: "opaque"; readonly summary: string; readonly readOnly: boolean; readonly destructive?: boolean };

export interface Grant {
  /** The paths that `confinement` makes read-only only because undo has no copy of them. */
  readonly locked?: readonly string[];
  /** The real path that was judged, or the working folder if the access named none. */
  readonly path: string;
  /** The limits on a command or a search. Absent when it may run free. */
  readonly confinement?: SandboxPolicy;
  /** Set for a command that is known only to read files. */
  readonly onlyReads?: boolean;
}

export interface ApprovalRequest {
  /** `lead`, or a teammate's name. */
  readonly asker: string;
  readonly action: "read" | "write" | "run" | "run unsandboxed" | "fetch" | "connect" | "call";
  /** The real path, command, URL, host or call. Untrusted: escape it before showing it. */
  readonly subject: string;
  readonly folder: string;
  /** Why this needs asking. */
  readonly reason: string;
  readonly hunks?: readonly DiffHunk[];
  /** Rules that would allow this and commands like it, such as `Bash(npm test:*)`. The answer may store them. */
  readonly rules?: readonly string[];
  /** Set if the answer may allow all edits in the project for the rest of the conversation. */
  readonly offersAllEdits?: boolean;
}

export type ApprovalDecision =
  /** `always` stores exactly this subject. `remember` takes up one of the request's wider offers. */
  | { readonly allow: true; readonly always?: boolean; readonly remember?: "rules" | "edits" }
  /** `unattended`: nobody was there to ask. */
  | { readonly allow: false; readonly reason?: string; readonly unattended?: boolean };

/** A question that is stored with its conversation, so that any later agent on it can take the answer. */
export interface PendingApproval {
  readonly id: string;
  readonly request: ApprovalRequest;
}

/** The answer to a pending approval, whose id is `approval`. */
export type ApprovalAnswer = ApprovalDecision & { readonly approval: string };

export interface Approver {
  /** Always settles: with a refusal if the signal fires. */
  ask(request: ApprovalRequest, signal: AbortSignal): Promise<ApprovalDecision>;
}

/** The exact things that the user always allows in one project. */
export interface AllowList {
  entries(): Promise<readonly string[]>;
  add(entry: string): Promise<Result<void>>;
  clear(): Promise<Result<void>>;
}
