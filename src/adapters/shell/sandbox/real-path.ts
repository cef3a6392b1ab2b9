import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { PRIVATE_FOLDER } from "../../base/files/private-files.js";

/** Undefined if nothing can be reached there. */
export function realPath(path: string): string | undefined {
  try {
    // Most paths asked about are missing, and an exception costs more than a second look.
    return existsSync(path) ? realpathSync.native(path) : undefined;
  } catch {
    return undefined;
  }
}

/** The real paths of those that exist. */
export function realPaths(paths: readonly (string | undefined)[]): string[] {
  return paths.flatMap((path) => (path?.startsWith("/") && realPath(path)) || []);
}

/** Makes the folder if it can, since a rule needs something to hold on to. */
export function realFolder(path: string): string | undefined {
  try {
    mkdirSync(path, { recursive: true, mode: PRIVATE_FOLDER });
    return realPath(path);
  } catch {
    return undefined;
  }
}
