import { statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { isInside } from "../../domain/paths.js";
import type { Environment } from "../../ports/io.js";

/** Searches PATH, leaving out the entries that belong to a project, where a command could have planted a program. */
export function findProgram(name: string, env: Environment): string | undefined {
  const ofProject = (folder: string) =>
    !isAbsolute(folder) || folder.includes("/node_modules/") || (env.VIRTUAL_ENV && isInside(folder, env.VIRTUAL_ENV));
  return (env.PATH ?? "")
    .split(":")
    .filter((folder) => !ofProject(folder))
    .map((folder) => join(folder, name))
    .find(isProgram);
}

function isProgram(path: string): boolean {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() === true && (stats.mode & 0o111) !== 0;
  } catch {
    return false;
  }
}
