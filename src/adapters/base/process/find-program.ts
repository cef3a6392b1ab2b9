import { statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { isInside } from "../../../domain/paths.js";
import type { Environment } from "../../../ports/io.js";
import { tryOr } from "../files/file-failures.js";
import { realPath } from "../files/real-path.js";

/** Searches PATH for a program that is safe to run outside the sandbox. */
export function findProgram(name: string, env: Environment, project?: string): string | undefined {
  const candidates = (env.PATH ?? "").split(":").map((folder) => join(folder, name));
  return candidates.find((path) => isProgram(path) && isTrusted(path, env, project));
}

/** PATH without its untrusted folders. Never empty, which would mean the working folder. */
export function trustedPath(env: Environment, project?: string): string {
  const folders = (env.PATH ?? "").split(":");
  return folders.filter((folder) => isTrusted(join(folder, "."), env, project)).join(":") || "/dev/null";
}

export function isProgram(path: string): boolean {
  const stats = tryOr(undefined, () => statSync(path, { throwIfNoEntry: false }));
  return stats?.isFile() === true && (stats.mode & 0o111) !== 0;
}

/** A path is untrusted if it belongs to a project, where a command could have planted a program. */
function isTrusted(path: string, env: Environment, project: string | undefined): boolean {
  if (!isAbsolute(path) || `${path}/`.includes("/node_modules/")) return false;
  const roots = [project, env.VIRTUAL_ENV].flatMap((root) => (root && root !== "/" ? root : []));
  return !roots.some((root) => isInside(path, root) || isInside(realPath(path) ?? path, root));
}
