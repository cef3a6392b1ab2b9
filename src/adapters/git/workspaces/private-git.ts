import { cpSync, rmSync, utimesSync } from "node:fs";
import { parsePackedRefs } from "../../../domain/undo/git-data.js";
import { ifPresent, tryOr } from "../../base/files/file-failures.js";
import { makePrivateFolderSync } from "../../base/files/private-files.js";
import { statOf, textOrEmpty } from "../snapshots/disk.js";
import { namesIn } from "../snapshots/file-names.js";
import { isObjectId } from "../snapshots/object-ids.js";
import { layOutRepository } from "../snapshots/repository.js";
import { type GitDirs, gitDirsOf } from "../snapshots/user-repository.js";
import { FilePlacer } from "./file-placer.js";

const SHARED_PARTS = ["packed-refs", "refs", "reftable", "shallow", "info", "hooks"];
const OWN_PARTS = /^(HEAD|index|sharedindex\.\w+|info)$/;
/** A copy has other inodes and change times than the index recorded, and must never collect garbage. */
const OVERRIDES = `
[core]
bare = false
checkStat = minimal
trustctime = false
fsmonitor = false
untrackedCache = false
[gc]
auto = 0
[maintenance]
auto = false
`;

/**
 * Gives a copy of a checkout a git folder of its own, with the same refs, index and settings. It holds no objects, and
 * borrows them from `lender`. A linked worktree thus becomes a plain repository, and no copy leads anywhere else.
 */
export function copyGitFolder({ own, shared }: GitDirs, gitDir: string, lender: string): void {
  makePrivateFolderSync(`${gitDir}/refs`);
  const ownParts = tryOr([], () => namesIn(own)).filter((name) => OWN_PARTS.test(name));
  const parts = new Map(SHARED_PARTS.map((name) => [`${shared}/${name}`, name]));
  for (const name of ownParts) parts.set(`${own}/${name}`, name);
  const filter = (path: string) => !path.endsWith(".lock") && statOf(path)?.isSymbolicLink() === false;
  for (const [from, name] of parts) {
    ifPresent(() => cpSync(from, `${gitDir}/${name}`, { recursive: true, preserveTimestamps: true, filter }));
  }
  const settings = [`${shared}/config`, `${own}/config.worktree`].map(textOrEmpty).join("\n");
  const placer = new FilePlacer(gitDir);
  placer.write("config", settings.replace(/^\s*worktree\s*=.*\n?/gim, "") + OVERRIDES);
  placer.write("objects/info/alternates", `${lender}\n`);
}

/** Makes `base` the HEAD of the repository at `root`. If it builds on no history, the repository is a new one. */
export function checkOutBase(root: string, base: BaseCommit, lender: string, ignoreRules: string): void {
  const gitDir = `${root}/.git`;
  const placer = new FilePlacer(root);
  if (!base.hasHistory) {
    rmSync(gitDir, { recursive: true, force: true });
    layOutCheckout(gitDir);
  }
  placer.write(".git/objects/info/alternates", `${textOrEmpty(`${gitDir}/objects/info/alternates`)}${lender}\n`);
  placer.write(".git/info/exclude", `${ignoreRules}\n`);
  placer.write(`.git/${branchOf(gitDir) ?? "HEAD"}`, `${base.commit}\n`);
  // Git rereads each file that is as new as its index, so the old time keeps it from missing a quick edit.
  const indexedAt = statOf(`${gitDir}/index`)?.mtime;
  placer.write(".git/index", base.index);
  if (indexedAt) utimesSync(`${gitDir}/index`, indexedAt, indexedAt);
}

export function layOutCheckout(gitDir: string): void {
  layOutRepository(gitDir, `[core]\nrepositoryformatversion = 0\nfilemode = true${OVERRIDES}`);
}

export interface BaseCommit {
  readonly commit: string;
  readonly index: Buffer;
  readonly hasHistory: boolean;
}

/** The commit that a checkout is at. Undefined if it has none, or keeps its ids or refs in a newer format. */
export function headOf(checkout: string): string | undefined {
  const dirs = gitDirsOf(checkout);
  if (!dirs) return undefined;
  const branch = branchOf(dirs.own);
  const packed = () => parsePackedRefs(textOrEmpty(`${dirs.shared}/packed-refs`))?.get(branch ?? "");
  const head = (textOrEmpty(branch ? `${dirs.shared}/${branch}` : `${dirs.own}/HEAD`) || packed())?.trim();
  return head && isObjectId(head) ? head : undefined;
}

function branchOf(gitDir: string): string | undefined {
  return /^ref: (refs\/(?!.*\.\.)\S+)/.exec(textOrEmpty(`${gitDir}/HEAD`))?.[1];
}
