import { readdirSync } from "node:fs";
import { join } from "node:path";
import { foldersDown } from "../../domain/paths.js";
import { tryOr } from "../base/files/file-failures.js";
import { readTextFile } from "../base/files/text-file.js";

const MAX_FOLDERS = 2000;
/** Installed packages and build output, whose manifests are not the project's. */
const SKIPPED = /^(?:node_modules|target|vendor|venv|site-packages|__pycache__|\.(?!cargo$|mvn$).*)$/;
/** Folders of which one file matters. */
const SINGLE_FILES = new Map([
  [".git", "config"],
  [".venv", "pip.conf"],
]);

/** The files in and above `folder`, then the rest under `root`, nearest first and up to a limit. No link is entered. */
export function projectFiles(root: string, folder: string): string[] {
  const files: string[] = [];
  const folders = new Set(foldersDown(root, folder).reverse());
  for (const current of folders) {
    for (const entry of tryOr([], () => readdirSync(current, { withFileTypes: true }))) {
      const path = join(current, entry.name);
      const single = SINGLE_FILES.get(entry.name);
      if (!entry.isDirectory()) files.push(path);
      else if (single) files.push(join(path, single));
      else if (folders.size < MAX_FOLDERS && !SKIPPED.test(entry.name)) folders.add(path);
    }
  }
  return files;
}

/** Relative paths. No link is entered. */
export function filesUnder(folder: string, below = ""): string[] {
  return tryOr([], () => readdirSync(join(folder, below), { withFileTypes: true })).flatMap((entry) =>
    entry.isDirectory() ? filesUnder(folder, join(below, entry.name)) : join(below, entry.name),
  );
}

/** Empty if the file can't be read. */
export function textOf(path: string): string {
  const text = readTextFile(path);
  return text.ok ? text.value : "";
}
