import type { SandboxPolicy } from "../../ports/shell.js";
import { type FinishedCommand, succeeded } from "./commands.js";

/** How programs word a refusal by one of the sandboxes. */
const BLOCKED =
  /Read-only file system|Permission denied|Operation not permitted|resource busy|Host key verification failed|\bE(ROFS|ACCES|PERM|BUSY)\b/i;
/** The shell's code for a file that isn't executable. Its "Permission denied" is none of the sandbox's doing. */
const NOT_EXECUTABLE = 126;
/** Git says this and carries on. */
const CONFIG_BLOCKED = /^error: could not (write|lock) config file/m;
const OFFLINE = /Could not resolve|Network is unreachable|name resolution|\bE(AI_AGAIN|NETUNREACH|NOTFOUND)\b/i;

/** What the model should know if the sandbox seems to be why a command went wrong. */
export function sandboxHint(
  command: string,
  finished: FinishedCommand,
  confinement: SandboxPolicy,
): string | undefined {
  const { writable, hidden, network } = confinement;
  const { output } = finished;
  const failed = !succeeded(finished);
  // A hidden folder looks empty, which gives no refusal to match.
  const namesHidden = hidden.some(
    (path) => command.includes(path) || command.includes(`~${path.slice(path.lastIndexOf("/"))}`),
  );
  const wayOut =
    writable.length === 0
      ? "This session is read-only."
      : "If the command needs that, run it again with unsandboxed: true, and the user will be asked.";
  if (failed && !network && OFFLINE.test(output)) return `The sandbox blocks the network. ${wayOut}`;
  const refused = finished.code !== NOT_EXECUTABLE && BLOCKED.test(output);
  if (!CONFIG_BLOCKED.test(output) && !(failed && (namesHidden || refused))) return undefined;
  const writes = [...writable, "temp folders", "package caches"].join(", ");
  const limits = `it writes only ${writes}; it hides ~/.ssh and other credentials; it guards git's config and hooks`;
  return `The sandbox may have blocked this: ${limits}. ${wayOut}`;
}
