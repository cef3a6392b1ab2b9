import { copyFileSync } from "node:fs";
import { resolve } from "node:path";
import { tryOr } from "../../base/files/file-failures.js";
import { statOf, textOrEmpty } from "./disk.js";
import { namesIn } from "./file-names.js";
import { isInReach, layOutRepository, type Repository, type StoreOptions } from "./repository.js";

export interface GitDirs {
  readonly own: string;
  /** Differs from `own` in a linked worktree. */
  readonly shared: string;
}

export function gitDirsOf(checkout: string): GitDirs | undefined {
  const entry = `${checkout}/.git`;
  if (!tryOr(undefined, () => statOf(entry))) return undefined;
  return gitDirsAt(resolve(checkout, /^gitdir: (.+)/.exec(textOrEmpty(entry))?.[1] ?? entry));
}

/** Whether a checkout's git folders, and each entry at their top, lie where it may be followed. */
export function isRepositoryInReach(checkout: string, limits: Pick<StoreOptions, "reach">): boolean {
  const dirs = limits.reach && gitDirsOf(checkout);
  const withEntries = (folder: string) => [
    folder,
    ...tryOr([], () => namesIn(folder)).map((name) => `${folder}/${name}`),
  ];
  return !dirs || [dirs.own, dirs.shared].flatMap(withEntries).every((path) => isInReach(path, limits));
}

export function gitDirsAt(own: string): GitDirs {
  return { own, shared: resolve(own, textOrEmpty(`${own}/commondir`).trim()) };
}

/**
 * Lends `use` a git directory of ours that can read a user's index and objects. Git never runs in the user's own,
 * whose configuration can name programs. A split index or SHA-256 needs one that is made for the purpose.
 */
export function withReaderOf<T>(
  repository: Repository,
  dirs: GitDirs,
  use: (gitDir: string) => Promise<T>,
): Promise<T> {
  const format = /objectformat\s*=\s*sha256/i.test(textOrEmpty(`${dirs.shared}/config`)) ? "sha256" : "sha1";
  const isPart = (name: string) => name.startsWith("sharedindex.") && statOf(`${dirs.own}/${name}`)?.isFile();
  const parts = tryOr([], () => namesIn(dirs.own)).filter(isPart);
  if (format === "sha1" && parts.length === 0) return use(repository.gitDir);
  return repository.withScratch(async (gitDir) => {
    layOutRepository(gitDir, `[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = ${format}\n`);
    for (const part of parts) copyFileSync(`${dirs.own}/${part}`, `${gitDir}/${part}`);
    return use(gitDir);
  });
}

/** Runs a git command that only reads, on a user's objects. It knows none of their refs. */
export async function queryObjects(repository: Repository, dirs: GitDirs, args: readonly string[], input: string) {
  const env = { GIT_OBJECT_DIRECTORY: `${dirs.shared}/objects`, GIT_SHALLOW_FILE: `${dirs.shared}/shallow` };
  const run = (gitDir: string) => repository.git(args, { env: { ...env, GIT_DIR: gitDir }, input });
  return (await withReaderOf(repository, dirs, run)).toString();
}
