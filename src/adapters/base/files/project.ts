import { existsSync } from "node:fs";
import { join } from "node:path";
import { foldersDown } from "../../../domain/paths.js";

/** The enclosing git root of a real path, or else the folder itself. */
export function projectOf(folder: string): string {
  return gitRootOf(folder) ?? folder;
}

export function gitRootOf(folder: string): string | undefined {
  return foldersDown("/", folder).findLast((above) => existsSync(join(above, ".git")));
}
