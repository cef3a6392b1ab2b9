import { type Access, type ApprovalRequest, PERMISSION_MODES, type PermissionMode } from "../../ports/permission.js";
import type { Remedy } from "../../ports/remedy.js";
import type { SandboxPolicy, SandboxStatus } from "../../ports/shell.js";
import { isInside } from "../paths.js";
import { withoutWrites, zoneOf } from "./boundary.js";

export function narrower(a: PermissionMode, b: PermissionMode): PermissionMode {
  return PERMISSION_MODES.indexOf(a) < PERMISSION_MODES.indexOf(b) ? a : b;
}

export interface ApprovalNeed extends Pick<ApprovalRequest, "action" | "subject" | "reason"> {
  /** The narrowest mode in which this would go unasked. */
  readonly unaskedIn: PermissionMode;
  readonly remedy?: Remedy;
}

export type PermissionDecision =
  { readonly refusal: string } | { readonly question?: ApprovalNeed; readonly confinement?: SandboxPolicy };

export interface PolicyContext {
  readonly mode: PermissionMode;
  readonly boundary: SandboxPolicy;
  /** The access's path, with links followed. */
  readonly path: string;
  readonly restrictReads?: boolean;
  /** Known for commands. */
  readonly sandbox?: SandboxStatus;
}

const READ_ONLY = { refusal: "this session is read-only" };
const ASK_MODE = "the mode is ask";

/** Git's own data and our settings decide what later runs outside the sandbox. */
const GUARDED = /\/\.(git|indusagi)(\/|$)/i;

/** The whole permission policy, as a pure function. */
export function decide(access: Access, context: PolicyContext): PermissionDecision {
  if (access.kind === "network" && !context.boundary.network) return { refusal: "sandbox.network is false" };
  if (access.kind === "none" || context.mode === "full") return {};
  switch (access.kind) {
    case "read":
      return decideRead(context);
    case "write":
      return decideWrite(context);
    case "command":
      return decideCommand(access.command, access.unsandboxed ?? false, context);
    case "network":
      return access.isPrivate ? ask("fetch", access.url, "it is a private address", "full") : {};
    case "host":
      return {};
    case "opaque":
      if (context.mode === "read-only" && !access.readOnly) return READ_ONLY;
      return context.mode === "ask" ? ask("call", access.summary, ASK_MODE, "workspace") : {};
  }
}

function decideRead({ path, boundary, restrictReads }: PolicyContext): PermissionDecision {
  const isListed = [...boundary.writable, ...boundary.readable].some((root) => isInside(path, root));
  if (restrictReads && !isListed)
    return { ...ask("read", path, "it is outside the folder", "full"), confinement: boundary };
  // Under /proc lie the environments of processes, ours included.
  const isPrivate = zoneOf(path, boundary) === "hidden" || isInside(path, "/proc");
  return { ...(isPrivate && ask("read", path, "it may hold credentials", "full")), confinement: boundary };
}

function decideWrite({ mode, path, boundary }: PolicyContext): PermissionDecision {
  if (mode === "read-only") return READ_ONLY;
  if (zoneOf(path, boundary) !== "writable") return ask("write", path, "it is outside the project", "full");
  const rootLength = Math.max(...boundary.writable.map((root) => (isInside(path, root) ? root.length : 0)));
  if (GUARDED.test(path.slice(rootLength))) return ask("write", path, "it controls what runs unsandboxed", "full");
  return mode === "ask" ? ask("write", path, ASK_MODE, "workspace") : {};
}

function decideCommand(
  command: string,
  unsandboxed: boolean,
  { mode, boundary, sandbox }: PolicyContext,
): PermissionDecision {
  if (unsandboxed) {
    return mode === "read-only"
      ? READ_ONLY
      : ask("run unsandboxed", command, "it would run with all your rights", "full");
  }
  if (!sandbox || sandbox.backend === "none") {
    return ask("run unsandboxed", command, "no sandbox works here", "full", { code: "check_sandbox" });
  }
  const confinement = mode === "read-only" ? withoutWrites(boundary) : boundary;
  if (!boundary.network && !sandbox.canBlockNetwork) {
    const reason = `${sandbox.backend} can't block the network, as sandbox.network demands`;
    return { ...ask("run", command, reason, "full"), confinement: { ...confinement, network: true } };
  }
  return { ...(mode === "ask" && ask("run", command, ASK_MODE, "workspace")), confinement };
}

function ask(
  action: ApprovalNeed["action"],
  subject: string,
  reason: string,
  unaskedIn: PermissionMode,
  remedy?: Remedy,
) {
  return { question: { action, subject, reason, unaskedIn, remedy } };
}
