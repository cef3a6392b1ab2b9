// POSIX path arithmetic, since the domain can't import Node's. Nothing here follows links.
import { regexLiteral } from "./text/regex-literal.js";

export function resolvePath(folder: string, path: string): string {
  const parts: string[] = [];
  for (const part of (path.startsWith("/") ? path : `${folder}/${path}`).split("/")) {
    if (part === "..") parts.pop();
    else if (part !== "" && part !== ".") parts.push(part);
  }
  return `/${parts.join("/")}`;
}

/** Expands a leading `~`. Without a home folder, the path stays as it is. */
export function withHome(path: string, home: string | undefined): string {
  return path.replace(/^~(?=\/|$)/, (tilde) => home ?? tilde);
}

/** True for the folder itself too. */
export function isInside(path: string, folder: string): boolean {
  return path.startsWith(folder) && (path.length === folder.length || folder === "/" || path[folder.length] === "/");
}

/** Relative inside the folder, and absolute outside it. */
export function displayPath(path: string, folder: string): string {
  if (!isInside(path, folder)) return path;
  return path.slice(folder.length).replace(/^\//, "") || ".";
}

/** From `root` down to `folder`, both included. */
export function foldersDown(root: string, folder: string): string[] {
  if (folder === root || !isInside(folder, root)) return [folder];
  return [...foldersDown(root, resolvePath(folder, "..")), folder];
}

/** Whether the path, or a folder above it, is one of `paths`. */
export function isUnder(path: string, paths: { has(path: string): boolean }): boolean {
  return paths.has(path) || parentsOf(path).some((parent) => paths.has(parent));
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** `a/b/c` gives `a/b` and `a`. */
export function parentsOf(path: string): string[] {
  const parents: string[] = [];
  for (let end = path.lastIndexOf("/"); end > 0; end = path.lastIndexOf("/", end - 1)) parents.push(path.slice(0, end));
  return parents;
}

/** A text with each mention of the folder `from` pointed at `to`. A longer name that merely contains it is left. */
export function movedPaths(text: string, from: string, to: string): string {
  const literal = regexLiteral(from);
  return text.replace(new RegExp(`(?<![\\w.])${literal}(?![\\w.-])`, "g"), () => to);
}
