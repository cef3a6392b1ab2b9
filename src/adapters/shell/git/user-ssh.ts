import { text } from "node:stream/consumers";
import { shellQuoted } from "../../../domain/text/shell-quote.js";
import type { Environment } from "../../../ports/io.js";
import { findProgram, trustedPath } from "../../base/process/find-program.js";
import type { ProcessSupervisor, SupervisedProcess } from "../../base/process/supervisor.js";
import type { Setting } from "./project-remotes.js";
import type { SshTarget } from "./ssh-request.js";

export interface SshHost {
  readonly supervisor: ProcessSupervisor;
  /** The environment outside the sandbox. */
  readonly env: Environment;
  readonly home: string;
  readonly project?: string;
}

/** Nobody is there to answer, and a fetch needs nothing forwarded. */
const OPTIONS = ["BatchMode=yes", "ForwardAgent=no", "ClearAllForwardings=yes", "SendEnv=GIT_PROTOCOL"];
const USER_SCOPES = ["system", "global"];

/** The user's own git settings. They are read in the project, for `includeIf`, but the project's are left out. */
export async function readUserSettings({ supervisor, env, home, project }: SshHost): Promise<Setting[]> {
  const git = findProgram("git", env, project);
  if (!git) return [];
  const args = ["config", "--list", "--show-scope", "-z"];
  const { child } = supervisor.spawn(git, args, { cwd: project ?? home, env, stdio: ["ignore", "pipe", "ignore"] });
  const listing = child.stdout ? await text(child.stdout) : "";
  return [...listing.matchAll(/([^\0]*)\0([^\0\n]*)\n?([^\0]*)\0/g)].flatMap(([, scope = "", key = "", value]) =>
    USER_SCOPES.includes(scope) ? { key, value } : [],
  );
}

/** Runs the ssh that the user's git would, to serve a fetch. The target must have come from `sshRequestOf`. */
export function startUploadPack(
  host: SshHost,
  settings: readonly Setting[],
  target: SshTarget,
  protocol: string | undefined,
): SupervisedProcess {
  const { supervisor, env, home, project } = host;
  const configured = settings.findLast(({ key }) => key === "core.sshcommand")?.value;
  const command = env.GIT_SSH_COMMAND || configured || shellQuoted(env.GIT_SSH || "ssh");
  const args = [
    ...OPTIONS.flatMap((option) => ["-o", option]),
    ...(target.port ? ["-p", target.port] : []),
    target.user ? `${target.user}@${target.host}` : target.host,
    `git-upload-pack '${target.path}'`,
  ];
  // Neither the working folder nor PATH leads into the project, where a command could have left a program.
  return supervisor.spawn("/bin/sh", ["-c", `${command} "$@"`, "ssh", ...args], {
    cwd: home,
    env: { ...env, PATH: trustedPath(env, project), GIT_PROTOCOL: protocol },
    stdio: "pipe",
  });
}
