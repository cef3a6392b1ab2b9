import type { FileSystem } from "../../ports/files.js";
import { resolvePath } from "../paths.js";
import type { Rule } from "./rule-syntax.js";
import { matchesName } from "./wildcards.js";

/** `**` doesn't look into these. They are huge, and hold other people's files. */
const NOT_SEARCHED = [".git", "node_modules", ".venv", "__pycache__"];

/** The real paths that the rules of one kind cover now, for a sandbox or a search, which take no patterns. */
export async function ruledPaths(files: FileSystem, rules: readonly Rule[], kind: "read" | "write"): Promise<string[]> {
  const listings = new Map<string, ReturnType<FileSystem["list"]>>();

  async function expand(path: string, names: readonly string[], isCertain: boolean): Promise<string[]> {
    const [name, ...rest] = names;
    // A path without wildcards is kept even if it is missing, so that it is covered from the moment it appears.
    if (name === undefined || names.every((one) => one === "**"))
      return isCertain || (await files.kindOf(path)) ? [path] : [];
    if (isCertain && !/[*?]/.test(name)) return expand(resolvePath(path, name), rest, true);
    if (!listings.has(path)) listings.set(path, files.list(path));
    const listing = await listings.get(path);
    const entries = listing?.ok ? listing.value : [];
    const found =
      name === "**"
        ? entries
            .filter((entry) => entry.kind === "directory" && !NOT_SEARCHED.includes(entry.name))
            .map((entry) => expand(resolvePath(path, entry.name), names, false))
            .concat(expand(path, rest, false))
        : entries
            .filter((entry) => matchesName(name, entry.name))
            .map((entry) => expand(resolvePath(path, entry.name), rest, false));
    return (await Promise.all(found)).flat();
  }

  const patterns = rules.flatMap((rule) => (rule.kind === kind && rule.pattern) || []);
  const paths = await Promise.all(patterns.map((pattern) => expand("/", pattern.split("/").filter(Boolean), true)));
  return [...new Set(await realPathsOf(files, paths.flat()))];
}

/** A path that can't be resolved stays as it is. */
export function realPathsOf(files: FileSystem, paths: readonly string[]): Promise<string[]> {
  return Promise.all(
    paths.map(async (path) => {
      const real = await files.realPath(path);
      return real.ok ? real.value : path;
    }),
  );
}
