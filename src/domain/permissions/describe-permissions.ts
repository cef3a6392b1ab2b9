import type { PermissionMode } from "../../ports/permission.js";
import type { SandboxPolicy } from "../../ports/shell.js";

const PERMISSIONS: Record<PermissionMode, string> = {
  "read-only": "read-only. You can't change files, and commands run in a sandbox that can't either.",
  ask: "the user approves each change and command. Commands run in a sandbox that writes only the project.",
  workspace: "you may change the project. Commands run in a sandbox that writes only the project and temp folders.",
  full: "unrestricted, with no sandbox.",
};
const ISOLATED = " Commands see only the project and the system's programs. Keep temporary files in $TMPDIR.";
const PLANNING = "read-only while planning. Explore, then answer with a plan; it must be approved before any change.";

/** What the model is told that it may do. `mode` is the one in force. */
export function describePermissions(mode: PermissionMode, isPlanning: boolean, boundary: SandboxPolicy): string {
  const [, ...others] = mode === "read-only" ? [] : boundary.writable;
  const also = others.length > 0 ? ` You may also change: ${others.join(", ")}.` : "";
  const limits = (boundary.isolated ? ISOLATED : "") + (boundary.network ? "" : " The network is off.");
  return (isPlanning ? PLANNING : PERMISSIONS[mode]) + also + (mode === "full" ? "" : limits);
}
