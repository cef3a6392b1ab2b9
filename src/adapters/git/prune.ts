import { readdirSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { blobsOf } from "../../domain/undo/change.js";
import { LIMITS, SMALL_FILE_BYTES } from "../../domain/undo/coverage.js";
import { hasEffect } from "../../domain/undo/history.js";
import { changesOf, headsOf } from "../../domain/undo/turn.js";
import { TurnState } from "../../domain/undo/turn-record.js";
import { takeWriterLock } from "../base/files/lock.js";
import { makePrivateFolderSync } from "../base/files/private-files.js";
import { childPaths, clockTickMs, statOf, textOrEmpty, writeStoreFile } from "./snapshots/disk.js";
import { Manifest } from "./snapshots/manifest.js";
import { isObjectId } from "./snapshots/object-ids.js";
import type { Repository } from "./snapshots/repository.js";
import { isLargeBlob, KeptFiles } from "./undo/kept-files.js";
import { recordsOf } from "./undo/killed-turns.js";
import { type StoredTurn, startOf, TurnStore } from "./undo/turn-store.js";
import { TeamFolders } from "./workspaces/team-folders.js";

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
/** Pruning is due after a week, or once the store has grown by this share of its size and by this many bytes. */
const DUE = { ms: 7 * DAY_MS, share: 0.25, bytes: 2 ** 24 };
const PACK = ["pack-objects", "-q", "--non-empty", "--delta-base-offset", "--window=4", "--window-memory=256m"];

/** Drops what no turn, team or present file needs, stores versions of a file as deltas, and keeps under `maxBytes`. */
export async function pruneIfDue(
  repository: Repository,
  stateDir: string,
  maxBytes = LIMITS.storeBytes,
): Promise<void> {
  const stamp = `${repository.gitDir}/pruned`;
  if (!statOf(repository.objects)) return;
  const store = new Pruner(repository, stateDir);
  const [bytes, last, lastBytes] = [store.bytes(), statOf(stamp), Number(textOrEmpty(stamp))];
  const hasGrown = bytes - lastBytes > Math.max(DUE.bytes, lastBytes * DUE.share);
  const isDue = last && (hasGrown || Date.now() - last.mtimeMs > DUE.ms);
  if (!isDue && (bytes <= maxBytes || bytes === lastBytes)) return last ? undefined : writeStoreFile(stamp, `${bytes}`);
  const lock = takeWriterLock(stamp);
  if (!lock.ok) return;
  try {
    do await store.prune();
    while (store.bytes(true) > maxBytes && store.dropOldestTurns());
    writeStoreFile(stamp, `${store.bytes()}`);
  } finally {
    lock.value.release();
  }
}

class Pruner {
  readonly #turns: TurnStore;
  readonly #teams: TeamFolders;
  readonly #kept: KeptFiles;

  constructor(
    private readonly repository: Repository,
    stateDir: string,
  ) {
    this.#turns = new TurnStore(stateDir);
    this.#teams = new TeamFolders(stateDir);
    this.#kept = new KeptFiles(repository.gitDir);
  }

  bytes(withGitObjects = false): number {
    const files = this.#objectFiles();
    return files.reduce((sum, path) => sum + (statOf(path)?.size ?? 0), this.#kept.bytes(withGitObjects));
  }

  /** Drops the oldest quarter of the turns, but never the newest. False if there is none to drop. */
  dropOldestTurns(): boolean {
    const turns = this.#turns.finished();
    const older = turns.slice(
      0,
      Math.max(
        0,
        turns.findLastIndex((turn) => !turn.isRevert && hasEffect(turn)),
      ),
    );
    for (const { folder } of older.slice(0, Math.ceil(older.length / 4))) this.#turns.remove(folder);
    return older.length > 0;
  }

  /** It takes no turn's lock. Instead, whatever was written or used since the oldest work in progress began stays. */
  async prune(): Promise<void> {
    const { repository } = this;
    const running = this.#turns.running();
    const trees = this.#teams.retainedTrees();
    const start = Math.min(Date.now() - (trees.length > 0 ? HOUR_MS : 0), ...running.map(startOf));
    const since = start - clockTickMs(statOf(repository.objects)?.mtimeMs ?? 1);
    const oldFiles = this.#objectFiles();
    const turns = this.#turns.finished();
    const needed = await this.#neededObjects(turns, running, trees);
    const versions = new Set(
      changesOf(turns).flatMap((change) => (change.before && change.after ? blobsOf([change]) : [])),
    );
    // A large file of which there is one version would gain little from packing, at a great cost in time.
    const staysLoose = (id: string) =>
      !versions.has(id) && (statOf(repository.loosePath(id))?.size ?? 0) > SMALL_FILE_BYTES;
    const present = [...(await repository.sizesOf([...needed.keys()].filter(isObjectId))).keys()];
    const staying = new Set(present.filter(staysLoose).map((id) => repository.loosePath(id)));
    const packed = present.filter((id) => !staying.has(repository.loosePath(id)));

    await repository.withScratch(async (folder) => {
      makePrivateFolderSync(folder);
      const input = packed.map((id) => `${id} ${needed.get(id)?.slice(-100).replaceAll("\n", " ")}\n`).join("");
      await repository.git([...PACK, `${folder}/pack`], { input });
      for (const name of readdirSync(folder)) staying.add(`${repository.objects}/pack/${name}`);
      repository.adoptPacks(folder);
    });
    const isPacked = new Set(packed.map((id) => repository.loosePath(id)));
    const packOf = (path: string) => path.replace(/\.(idx|rev)$/, ".pack");
    const isDropped = (path: string) => isPacked.has(path) || (statOf(packOf(path))?.mtimeMs ?? 0) < since;
    for (const path of oldFiles.filter((one) => !staying.has(one) && isDropped(one))) rmSync(path, { force: true });

    // A ref that a turn moved may need any object that its repository had.
    const keepsAllObjects = running.length > 0 || headsOf(turns).size > 0;
    this.#kept.prune((blob) => needed.has(blob) || (keepsAllObjects && !isLargeBlob(blob)), since);
    const crashed = childPaths(repository.gitDir).filter((path) => basename(path).startsWith("tmp_"));
    await repository.runner.remove(crashed.filter((path) => Date.now() - (statOf(path)?.mtimeMs ?? 0) > DAY_MS));
  }

  /** Each with a path that held it, by which git finds the other versions of its file. */
  async #neededObjects(turns: readonly StoredTurn[], running: readonly string[], trees: readonly string[]) {
    const { repository } = this;
    const needed = new Map<string, string>();
    const manifests = [repository.treeManifest, repository.undoManifest];
    for (const file of [...manifests, ...running.flatMap((folder) => this.#turns.manifestsOf(folder))]) {
      for (const [path, { blob }] of Manifest.load(file)?.entries ?? []) needed.set(blob, path);
    }
    const unfinished = running.map((folder) => new TurnState(recordsOf(folder)));
    for (const change of changesOf([...turns, ...unfinished])) {
      for (const blob of blobsOf([change])) needed.set(blob, change.path);
    }
    const writes = unfinished.flatMap((state) => [...state.writes.values()]);
    for (const [path, state] of writes.flatMap(({ found }) => found)) if (state) needed.set(state.blob, path);
    // A copy's HEAD is the commit of a retained tree, and must last as long as that does.
    const commits = Array.from((await repository.sizesOf(trees)).keys(), (tree) => `${repository.commit(tree)}\n`);
    const listing = await repository.git(["rev-list", "--objects", "--missing=allow-any", "--stdin"], {
      input: commits.join(""),
    });
    for (const [, id = "", path = ""] of listing.toString().matchAll(/^(\w{40}) ?(.*)$/gm)) needed.set(id, path);
    return needed;
  }

  #objectFiles(): string[] {
    const folders = childPaths(this.repository.objects).filter((path) => basename(path) !== "info");
    return folders.flatMap(childPaths);
  }
}
