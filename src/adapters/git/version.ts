import type { Environment } from "../../ports/io.js";
import type { ProcessSupervisor } from "../base/process/supervisor.js";
import { ProcessRunner } from "./snapshots/process-runner.js";

/** What `git --version` prints, for the git that undo and teams would run. Undefined if there is none. */
export async function gitVersion(supervisor: ProcessSupervisor, env: Environment, project: string) {
  const output = await new ProcessRunner(supervisor, env, project).run("git", ["--version"]).catch(() => undefined);
  return output?.toString().trim();
}
