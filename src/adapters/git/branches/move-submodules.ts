import { rmSync } from "node:fs";
import { writeInPlace } from "../../base/files/private-files.js";
import { obstacleAbove, statOf } from "../snapshots/disk.js";
import type { ProcessRunner } from "../snapshots/process-runner.js";
import type { StoreOptions } from "../snapshots/repository.js";
import { removeIfEmpty } from "../snapshots/rewrite.js";
import { gitDirsOf, isRepositoryInReach } from "../snapshots/user-repository.js";
import type { KeptSubmodule } from "../workspaces/kept-submodules.js";
import { UserGit } from "./user-git.js";

const FETCH = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc", "--no-write-fetch-head"];

/** Does what `git submodule update` would, to submodules whose files are in place already. It can be run again. */
export async function moveSubmodules(
  runner: ProcessRunner,
  options: StoreOptions & { readonly project: string },
  moves: readonly KeptSubmodule[],
): Promise<void> {
  const checkoutOf = ({ path }: KeptSubmodule) => `${options.project}/${path}`;
  const unsafe = moves.find((move) => {
    return obstacleAbove(`${checkoutOf(move)}/.git`) || !isRepositoryInReach(checkoutOf(move), options);
  });
  if (unsafe) throw new Error(`${unsafe.path} is not a folder of the project`);
  // A renamed submodule has its objects under its old path.
  const lenders = moves.flatMap((move) => gitDirsOf(checkoutOf(move)) ?? []).map(({ shared }) => `${shared}/objects\n`);

  for (const move of moves) {
    const [{ commit, store }, checkout] = [move, checkoutOf(move)];
    if (!commit) continue;
    writeInPlace(`${store}/objects/info/alternates`, lenders.join(""));
    if (!gitDirsOf(checkout)) await createRepository(new UserGit(runner, options.project, options.env), checkout);
    await checkOut(new UserGit(runner, checkout, options.env), commit, store);
  }
  for (const checkout of moves
    .filter(({ commit }) => !commit)
    .map(checkoutOf)
    .sort()
    .reverse()) {
    // A file only points to the history, which stays. A folder would be the history itself.
    if (statOf(`${checkout}/.git`)?.isFile()) rmSync(`${checkout}/.git`);
    removeIfEmpty(checkout);
  }
}

/** `git submodule sync` gives its remote a URL. */
async function createRepository(git: UserGit, checkout: string): Promise<void> {
  await git.run(["init", "--quiet", checkout]);
  await git.run(["-C", checkout, "config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*"]);
}

/** Fetching checks each object against its id. What the user has staged there stays staged. */
async function checkOut(git: UserGit, commit: string, store: string): Promise<void> {
  const head = await git.commitAt("HEAD");
  if (head === commit) return;
  await git.run(["-c", "protocol.file.allow=always", ...FETCH, "--update-shallow", store, "HEAD"]);
  await git.run(["read-tree", "--no-recurse-submodules", ...(head ? ["-m", "-i", head] : []), commit]);
  const env = await git.missingIdentity();
  await git.run(["update-ref", "--no-deref", "-m", "indusagi: team", "HEAD", commit], { env });
}
