import type { SandboxPolicy } from "../../ports/shell.js";
import { someOf } from "../text/amounts.js";
import { type FinishedCommand, succeeded } from "./command-results.js";

/** How programs word a refusal by one of the sandboxes. */
const BLOCKED =
  /Read-only file system|Permission denied|Operation not permitted|resource busy|Host key verification failed|\bE(ROFS|ACCES|PERM|BUSY)\b/i;
const LOCKED = /read-?only (file system|database)|resource busy|\bE(ROFS|BUSY)\b/i;
/** The shell's code for a file that isn't executable. Its "Permission denied" is none of the sandbox's doing. */
const NOT_EXECUTABLE = 126;
const OFFLINE =
  /Could not resolve|Network is unreachable|name resolution|UnknownHostException|\bE(AI_AGAIN|NETUNREACH|NOTFOUND)\b/i;
/** How git says that it met a hidden file. */
const HIDDEN_FROM_GIT = /can only add regular files|unsupported file type/;
const NO_CREDENTIALS =
  /failed to sign|Couldn't load public key|could not read Username|Authentication failed|\(publickey|\bENEEDAUTH\b/i;

const ISOLATED =
  "it shows only the project, the system's programs, and its own $HOME and $TMPDIR; it guards git's hooks";

/** What the model should know if the sandbox seems to be why a command went wrong. */
export function sandboxHint(
  command: string,
  finished: FinishedCommand,
  confinement: SandboxPolicy,
  locked: readonly string[] = [],
): string | undefined {
  const { writable, hidden, network, isolated } = confinement;
  const { output } = finished;
  if (HIDDEN_FROM_GIT.test(output)) {
    return "A rule hides that file, so git takes it for changed and can't read it. Name the files that you mean, or leave it out with -- ':!path'.";
  }
  if (succeeded(finished)) return undefined;
  // A hidden folder looks empty, which gives no refusal to match.
  const namesHidden = hidden.some(
    (path) => command.includes(path) || command.includes(`~${path.slice(path.lastIndexOf("/"))}`),
  );
  const wayOut =
    writable.length === 0
      ? "This session is read-only."
      : "If the command needs that, run it again with unsandboxed: true, and the user will be asked.";
  if (network !== true && OFFLINE.test(output)) {
    const limit = network ? "lets out only what goes through the proxy in $HTTPS_PROXY" : "blocks the network";
    return `The sandbox ${limit}. ${wayOut}`;
  }
  if (NO_CREDENTIALS.test(output)) return `The sandbox hides the user's credentials. ${wayOut}`;
  if (locked.length > 0 && LOCKED.test(output)) {
    const limit = `Undo has no room for a copy of ${someOf(locked)}, so the sandbox keeps that read-only`;
    return `${limit}, except to git, mv and rm run on their own. ${wayOut}`;
  }
  if (!namesHidden && (finished.code === NOT_EXECUTABLE || !BLOCKED.test(output))) return undefined;
  const writes = [...writable, "temp folders", "package caches"].join(", ");
  const limits = `it writes only ${writes}; it hides ~/.ssh and other credentials; it guards git's hooks`;
  return `The sandbox may have blocked this: ${isolated ? ISOLATED : limits}. ${wayOut}`;
}
