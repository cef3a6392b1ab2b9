import { existsSync } from "node:fs";
import { dirname } from "node:path";
import type { Environment } from "../../ports/io.js";
import { findProgram } from "../base/process/find-program.js";
import type { ProcessSupervisor } from "../base/process/supervisor.js";
import type { GitSettings } from "./git-command.js";

export interface GitAccess {
  readonly supervisor: ProcessSupervisor;
  readonly env: Environment;
  readonly project: string;
}

const QUERY = [
  "config",
  "--null",
  "--get-regexp",
  String.raw`^(alias\..*|(commit|tag)\.gpgsign|tag\.forcesignannotated)$`,
];
/** An included file may be a pipe that never ends. */
const TIMEOUT_MS = 2000;

/** Asks git for its aliases and signing settings. `git config` starts no program, so it is safe outside the sandbox. */
export async function readGitSettings(options: readonly string[], access: GitAccess): Promise<GitSettings> {
  const { supervisor, env, project } = access;
  const git = findProgram("git", env, project);
  if (!git) return new Map();
  const args = options.map((word, at) => (options[at - 1] === "-C" ? nearestFolder(word) : word));
  const { child, stop } = supervisor.spawn(git, [...args, ...QUERY], {
    cwd: "/",
    env,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const timer = setTimeout(stop, TIMEOUT_MS);
  const chunks: Buffer[] = (await child.stdout?.toArray().catch(() => [])) ?? [];
  clearTimeout(timer);
  return new Map(Buffer.concat(chunks).toString().split("\0").map(toSetting));
}

/** The line may make a folder before it goes there. */
function nearestFolder(path: string): string {
  let folder = path;
  while (folder !== dirname(folder) && !existsSync(folder)) folder = dirname(folder);
  return folder;
}

/** A key with no value is true. */
function toSetting(entry: string): [string, string] {
  const [key = "", value = "true"] = entry.split(/\n(.*)/s);
  return [key.toLowerCase(), value];
}
