import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { tryOr } from "../../base/files/file-failures.js";
import { realFolder } from "../../base/files/private-files.js";
import { realPath, realPaths } from "../../base/files/real-path.js";
import { accessAt, layered, type Rule, ruleAt, rulesFor } from "../sandbox/rules.js";

interface GitFolders {
  /** This checkout's index and HEAD. */
  readonly own: string;
  /** The objects, refs, hooks and configuration. */
  readonly common: string;
}

const MAX_POINTER_BYTES = 65_536;

/**
 * Lets git work in the checkout at `project`, and makes its hooks and pointers read-only. The configuration is left to
 * `GitGuard`. An outside git folder is granted whole, since git makes a lock file at its top to delete any ref.
 */
export function gitRules(project: string, rules: readonly Rule[], canGuard: boolean): Rule[] {
  const entry = join(project, ".git");
  const folders = existsSync(join(entry, "HEAD")) ? { own: entry, common: entry } : linkedFolders(entry, rules);
  if (!folders) return [];
  const { own, common } = folders;
  const outside = own === entry ? [] : [own, common].filter((path) => realPath(path) === path);
  const grants = rulesFor(outside, "write", "default");
  if (!canGuard) return grants;

  const granted = layered([...rules, ...grants]);
  const isWritable = (path: string) => accessAt(granted, path) === "write";
  if (realPaths([common]).some(isWritable)) realFolder(join(common, "hooks"));
  const guarded = [
    join(common, "hooks"),
    ...(own === entry ? [] : [entry, ...["commondir", "gitdir"].map((name) => join(own, name))]),
  ];
  return [...grants, ...rulesFor(realPaths(guarded).filter(isWritable), "read", "guard")];
}

/**
 * The git folders of a linked worktree or a submodule. Its `.git` file is untrusted, so the git folder must point back
 * to the checkout from a place that no command can write.
 */
function linkedFolders(entry: string, rules: readonly Rule[]): GitFolders | undefined {
  const own = follow(entry, /^gitdir: (.+)/);
  if (!own) return undefined;
  const isWorktree = basename(dirname(own)) === "worktrees" && follow(join(own, "gitdir"), /(.+)/) === entry;
  if (!isWorktree && follow(join(own, "config"), /^\s*worktree = (.+)/m) !== dirname(entry)) return undefined;

  const common = isWorktree ? dirname(dirname(own)) : own;
  const forgeable = accessAt(rules, own) === "write" && accessAt(rules, common) !== "write";
  const refused = [own, common].some((path) => {
    const rule = ruleAt(rules, path);
    return rule !== undefined && rule.origin !== "default" && rule.access !== "write";
  });
  return forgeable || refused ? undefined : { own, common };
}

/** The real path that a small file names. */
function follow(file: string, pattern: RegExp): string | undefined {
  return tryOr(undefined, () => {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile() || stats.size > MAX_POINTER_BYTES) return undefined;
    const target = readFileSync(file, "utf8").match(pattern)?.[1];
    return target && realPath(resolve(dirname(file), target));
  });
}
