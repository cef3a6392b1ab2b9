import { readdirSync } from "node:fs";
import { ifPresent } from "../base/files/file-failures.js";
import { publish, statOf } from "./disk.js";
import { Manifest } from "./manifest.js";
import { isObjectId } from "./object-ids.js";
import { projectManifestPath } from "./project-files.js";
import type { Repository } from "./repository.js";
import { TeamFolders } from "./team-folders.js";
import { TREE_MODE, writeTreeObject } from "./trees.js";
import { TurnShelf } from "./turn-shelf.js";

const DAY_MS = 86_400_000;
/** Between prunings, and also how long an object is kept after its last use, which covers all work in progress. */
const DAYS = 7;

/** Once a week, drops the objects that no turn, team or current file needs, and what crashes have left. */
export async function pruneIfDue(repository: Repository, stateDir: string): Promise<void> {
  const stamp = `${repository.gitDir}/pruned`;
  const last = statOf(stamp) ?? statOf(`${repository.gitDir}/version`);
  if (!last || Date.now() - last.mtimeMs < DAYS * DAY_MS) return;
  repository.open();
  publish(stamp, "");

  const manifests = [projectManifestPath(repository), ...new TurnShelf(stateDir).runningManifests()];
  const needed = new Set([
    ...manifests.flatMap((path) => Array.from(Manifest.load(path)?.entries.values() ?? [], ({ blob }) => blob)),
    ...new TurnShelf(stateDir).blobsInUse(),
    ...new TeamFolders(stateDir).retainedTrees(),
  ]);
  const present = await repository.typesOf([...needed].filter(isObjectId));
  const modes: Record<string, number> = { tree: TREE_MODE, blob: 0o100644 };
  const items = [...present].flatMap(([id, type]) => (modes[type] ? { name: id, id, mode: modes[type] } : []));
  // A copy's HEAD is the commit of a retained tree, and must last as long as that does.
  for (const { id, mode } of items) if (mode === TREE_MODE) repository.commit(id);
  publish(`${repository.gitDir}/refs/heads/main`, `${repository.commit(writeTreeObject(repository, items))}\n`);

  const leftovers = [...oldIn(repository.gitDir, /^tmp_/), ...oldIn(`${repository.objects}/pack`, /\.keep$|^\.?tmp/)];
  await repository.programs.remove(leftovers);
  const expiry = `${DAYS}.days.ago`;
  await repository.git([
    "repack",
    "-d",
    "-q",
    "-n",
    "--no-write-bitmap-index",
    "--cruft",
    `--cruft-expiration=${expiry}`,
  ]);
  await repository.git(["prune", `--expire=${expiry}`]);
}

function oldIn(folder: string, pattern: RegExp): string[] {
  const names = (ifPresent(() => readdirSync(folder)) ?? []).filter((name) => pattern.test(name));
  return names.map((name) => `${folder}/${name}`).filter((path) => Date.now() - (statOf(path)?.mtimeMs ?? 0) > DAY_MS);
}
