import { readdirSync, readlinkSync, realpathSync, renameSync, symlinkSync } from "node:fs";
import type { TreeId } from "../../../ports/snapshots.js";
import { errorCode, ifPresent, tryOr } from "../../base/files/file-failures.js";
import { makePrivateFolderSync } from "../../base/files/private-files.js";
import { childPaths, statOf, uniqueName, writeStoreFile } from "../snapshots/disk.js";
import { keyFor } from "../snapshots/object-ids.js";

/** Where teams keep their copies and the names of the trees that they need. */
export class TeamFolders {
  readonly #folder: string;
  readonly #trash: string;

  constructor(stateDir: string) {
    this.#folder = `${stateDir}/copies`;
    this.#trash = `${stateDir}/trash`;
  }

  /** The real path of a team's folder, which is made if need be. */
  open(team: string): string {
    makePrivateFolderSync(this.#of(team));
    return realpathSync(this.#of(team));
  }

  /** The real path of the copy that `key` holds, or else of the first free one, which it then holds. */
  claim(team: string, key: string): string {
    const folder = this.open(team);
    const held = this.heldBy(team, key);
    if (held) return realpathSync(held);
    for (let number = 1; ; number++) {
      makePrivateFolderSync(`${folder}/${number}`);
      try {
        // Creating a link is atomic, and fails if the lock is held.
        symlinkSync(keyFor(key), holderOf(`${folder}/${number}`));
        return `${folder}/${number}`;
      } catch (thrown) {
        if (errorCode(thrown) !== "EEXIST") throw thrown;
      }
    }
  }

  heldBy(team: string, key: string): string | undefined {
    const [folder, holder] = [this.#of(team), keyFor(key)];
    const copies = childPaths(folder);
    return copies.find((copy) => ifPresent(() => readlinkSync(holderOf(copy))) === holder);
  }

  retain(team: string, tree: TreeId): void {
    writeStoreFile(`${this.#of(team)}/trees/${tree}`, "");
  }

  retainedTrees(): TreeId[] {
    const teams = ifPresent(() => readdirSync(this.#folder)) ?? [];
    return teams.flatMap((team) => ifPresent(() => readdirSync(`${this.#folder}/${team}/trees`)) ?? []);
  }

  /**
   * Takes a team's folder out of use in one step, so that a crash leaves no half of it to be leased. Returns what to
   * remove: that folder, the `others`, and any whose removal was cut short. Nothing, if the team has no folder.
   */
  moveToTrash(team: string, others: readonly string[]): string[] {
    if (!statOf(this.#of(team))) return [];
    makePrivateFolderSync(this.#trash);
    renameSync(this.#of(team), `${this.#trash}/${uniqueName()}`);
    for (const path of others) tryOr(undefined, () => renameSync(path, `${this.#trash}/${uniqueName()}`));
    return readdirSync(this.#trash).map((name) => `${this.#trash}/${name}`);
  }

  #of(team: string): string {
    return `${this.#folder}/${keyFor(team)}`;
  }
}

/** The link that locks a copy. Removing it frees the copy. */
export function holderOf(copyFolder: string): string {
  return `${copyFolder}/holder`;
}
