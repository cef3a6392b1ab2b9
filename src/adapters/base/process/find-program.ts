import { statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { isInside } from "../../../domain/paths.js";
import type { Environment } from "../../../ports/io.js";
import { realPath } from "../../shell/sandbox/real-path.js";

/** Searches PATH, leaving out the entries that belong to a project, where a command could have planted a program. */
export function findProgram(name: string, env: Environment, project?: string): string | undefined {
  const roots = [project, env.VIRTUAL_ENV].flatMap((root) => (root && root !== "/" ? root : []));
  const ofProject = (path: string) =>
    !isAbsolute(path) ||
    path.includes("/node_modules/") ||
    roots.some((root) => isInside(path, root) || isInside(realPath(path) ?? path, root));
  return (env.PATH ?? "")
    .split(":")
    .map((folder) => join(folder, name))
    .find((path) => isProgram(path) && !ofProject(path));
}

function isProgram(path: string): boolean {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() === true && (stats.mode & 0o111) !== 0;
  } catch {
    return false;
  }
}
