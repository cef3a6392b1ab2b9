import { readdirSync } from "node:fs";
import { ifPresent } from "../base/files/file-failures.js";
import { statOf, writeStoreFile } from "./snapshots/disk.js";
import { Manifest } from "./snapshots/manifest.js";
import { isObjectId } from "./snapshots/object-ids.js";
import type { Repository } from "./snapshots/repository.js";
import { TREE_MODE, writeTreeObject } from "./snapshots/trees.js";
import { TurnStore } from "./undo/turn-store.js";
import { TeamFolders } from "./workspaces/team-folders.js";

const DAY_MS = 86_400_000;
/** The days between prunings. An unused object is also kept this long, which covers work in progress. */
const DAYS = 7;
const REPACK = ["repack", "-d", "-q", "-n", "--no-write-bitmap-index", "--cruft"];

/** Once a week, drops the objects that no turn, team or current file needs, and what crashes have left. */
export async function pruneIfDue(repository: Repository, stateDir: string): Promise<void> {
  const stamp = `${repository.gitDir}/pruned`;
  const last = statOf(stamp) ?? statOf(`${repository.gitDir}/version`);
  if (!last || Date.now() - last.mtimeMs < DAYS * DAY_MS) return;
  repository.open();
  writeStoreFile(stamp, "");

  const turns = new TurnStore(stateDir);
  const manifests = [repository.projectManifest, ...turns.runningManifests()];
  const needed = new Set([
    ...manifests.flatMap((path) => Array.from(Manifest.load(path)?.entries.values() ?? [], ({ blob }) => blob)),
    ...turns.blobsInUse(),
    ...new TeamFolders(stateDir).retainedTrees(),
  ]);
  const present = await repository.typesOf([...needed].filter(isObjectId));
  const modes: Record<string, number> = { tree: TREE_MODE, blob: 0o100644 };
  const items = [...present].flatMap(([id, type]) => (modes[type] ? { name: id, id, mode: modes[type] } : []));
  // A copy's HEAD is the commit of a retained tree, and must last as long as that does.
  for (const { id, mode } of items) if (mode === TREE_MODE) repository.commit(id);
  writeStoreFile(`${repository.gitDir}/refs/heads/main`, `${repository.commit(writeTreeObject(repository, items))}\n`);

  const leftovers = [...oldIn(repository.gitDir, /^tmp_/), ...oldIn(`${repository.objects}/pack`, /\.keep$|^\.?tmp/)];
  await repository.runner.remove(leftovers);
  const expiry = `${DAYS}.days.ago`;
  await repository.git([...REPACK, `--cruft-expiration=${expiry}`]);
  await repository.git(["prune", `--expire=${expiry}`]);
}

function oldIn(folder: string, pattern: RegExp): string[] {
  const names = (ifPresent(() => readdirSync(folder)) ?? []).filter((name) => pattern.test(name));
  return names.map((name) => `${folder}/${name}`).filter((path) => Date.now() - (statOf(path)?.mtimeMs ?? 0) > DAY_MS);
}
