import { existsSync } from "node:fs";
import { join } from "node:path";
import { foldersDown } from "../../../../domain/paths.js";
import { realPaths } from "../../../base/files/real-path.js";

/** The folders of the program that embeds us: the nearest package above its script, its working folder, and our own. */
export function foldersOfOwnProgram(): string[] {
  const [installedIn] = import.meta.filename.split("/node_modules/");
  return realPaths([process.argv[1], process.cwd(), installedIn]).flatMap(
    (path) => foldersDown("/", path).findLast(isPackage) ?? [],
  );
}

function isPackage(folder: string): boolean {
  return folder !== "/" && existsSync(join(folder, "package.json"));
}
