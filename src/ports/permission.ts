import type { DiffHunk } from "./files.js";
import type { Result } from "./result.js";
import type { SandboxPolicy } from "./shell.js";

export type PermissionMode = (typeof PERMISSION_MODES)[number];
/** From the strictest to the most permissive. */
export const PERMISSION_MODES = ["read-only", "ask", "workspace", "full"] as const;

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
  | { readonly kind: "network"; readonly url: string; readonly isPrivate?: boolean }
  /** A tool whose reach we can't see: an MCP server's or an embedder's. */
  | { readonly kind: "opaque"; readonly summary: string; readonly readOnly: boolean };

export interface Grant {
  /** The real path that was judged, or the working folder if the access named none. */
  readonly path: string;
  /** The limits on a command or a search. Absent when it may run free. */
  readonly confinement?: SandboxPolicy;
}

export interface ApprovalRequest {
  /** `lead`, or a teammate's name. */
  readonly asker: string;
  readonly action: "read" | "write" | "run" | "run unsandboxed" | "fetch" | "call";
  /** The real path, command, URL or call. Outside text. */
  readonly subject: string;
  readonly folder: string;
  /** Why this needs asking. */
  readonly reason: string;
  readonly hunks?: readonly DiffHunk[];
}

export type ApprovalDecision =
  | { readonly allow: true; readonly always?: boolean }
  /** `unattended`: nobody was there to ask. */
  | { readonly allow: false; readonly reason?: string; readonly unattended?: boolean };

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
