import type { FileSystem } from "../../ports/files.js";
import { resolvePath } from "../paths.js";
import type { Rule } from "./rule-syntax.js";
import { matchesName } from "./wildcards.js";

/** `**` doesn't look into these. They are huge, and hold other people's files. */
const NOT_SEARCHED = [".git", "node_modules", ".venv", "__pycache__"];

/** A pattern, split at its slashes. */
type Names = readonly string[];

/** The real paths that the rules of one kind cover now, for a sandbox or a search, which take no patterns. */
export async function ruledPaths(files: FileSystem, rules: readonly Rule[], kind: "read" | "write"): Promise<string[]> {
  const paths: string[] = [];
  const searches = new Map<string, Names[]>();
  for (const pattern of rules.flatMap((rule) => (rule.kind === kind && rule.pattern) || [])) {
    const names = pattern.split("/").filter(Boolean);
    const wild = names.findIndex((name) => /[*?]/.test(name));
    const [fixed, rest] = wild === -1 ? [names, []] : [names.slice(0, wild), names.slice(wild)];
    const root = resolvePath("/", fixed.join("/"));
    // A path without wildcards is kept even if it is missing, so that it is covered from the moment it appears.
    if (isSpent(rest)) paths.push(root);
    else if (!searches.get(root)?.push(rest)) searches.set(root, [rest]);
  }
  const found = await Promise.all([...searches].map(([root, patterns]) => matchesUnder(files, root, patterns)));
  return [...new Set(await realPathsOf(files, [...paths, ...found.flat()]))];
}

/** Walks a folder once for all its patterns, since this is done before every command. */
async function matchesUnder(files: FileSystem, folder: string, patterns: readonly Names[]): Promise<string[]> {
  const listing = await files.list(folder);
  const deep = patterns.filter(([first]) => first === "**");
  const shallow = patterns.map((names) => names.slice(names.findIndex((name) => name !== "**")));
  const found: (Promise<string[]> | string)[] = [];
  for (const { name, kind } of listing.ok ? listing.value : []) {
    const rests = shallow.filter((names) => matchesName(names[0] ?? "", name)).map((names) => names.slice(1));
    const isSearched = kind === "directory" && !NOT_SEARCHED.includes(name);
    const below = [...rests.filter((rest) => !isSpent(rest)), ...(isSearched ? deep : [])];
    if (rests.some(isSpent) && (await files.kindOf(resolvePath(folder, name)))) found.push(resolvePath(folder, name));
    if (below.length > 0) found.push(matchesUnder(files, resolvePath(folder, name), below));
  }
  return (await Promise.all(found)).flat();
}

/** Whether what is left of a pattern covers everything from here down. */
function isSpent(names: Names): boolean {
  return names.every((name) => name === "**");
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
