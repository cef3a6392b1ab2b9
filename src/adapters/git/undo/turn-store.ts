import { readdirSync, renameSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { blobsOf } from "../../../domain/undo/change.js";
import { isExpired, type PastTurn, type TurnSummary } from "../../../domain/undo/history.js";
import type { OpenFailure } from "../../../ports/conversation.js";
import type { Result } from "../../../ports/result.js";
import { ifPresent } from "../../base/files/file-failures.js";
import { takeWriterLock, type WriterLock } from "../../base/files/lock.js";
import { makePrivateFolderSync } from "../../base/files/private-files.js";
import { statOf, textOrEmpty, uniqueName, writeStoreFile } from "../snapshots/disk.js";
import { refuseNewer } from "../snapshots/repository.js";

export const TURN_VERSION = 1;

export interface StoredTurn extends PastTurn {
  readonly folder: string;
}

/** Where the bytes that file tools read and wrote are kept: not in the repository, which teammates can read. */
export function savedBytesFolder(turnFolder: string): string {
  return `${turnFolder}/bytes`;
}

/** One folder for each turn that changed something, named by when it began, first in `running`, then in `turns`. */
export class TurnStore {
  readonly #running: string;
  readonly #finished: string;
  #lastTimestamp = 0;

  constructor(stateDir: string) {
    this.#running = `${stateDir}/undo/running`;
    this.#finished = `${stateDir}/undo/turns`;
  }

  begin(): string {
    const folder = `${this.#running}/${this.#timestamp()}-${uniqueName()}`;
    makePrivateFolderSync(savedBytesFolder(folder));
    return folder;
  }

  running(): string[] {
    return childrenOf(this.#running);
  }

  runningManifests(): string[] {
    return this.running().flatMap((folder) => childrenOf(folder).filter((path) => path.endsWith(".manifest")));
  }

  /** Moves a turn to the finished ones, with only what undoing it needs. */
  finish(running: string, turn: TurnSummary): void {
    const folder = `${this.#finished}/${basename(running)}`;
    writeStoreFile(`${running}/turn.json`, JSON.stringify({ version: TURN_VERSION, ...turn }));
    makePrivateFolderSync(this.#finished);
    renameSync(running, folder);
    const needed = new Set(["turn.json", "bytes", ...blobsOf(turn.changes)]);
    for (const path of [...childrenOf(folder), ...childrenOf(savedBytesFolder(folder))]) {
      if (!needed.has(basename(path))) rmSync(path, { recursive: true, force: true });
    }
    for (const [newer, old] of childrenOf(this.#finished).reverse().entries()) {
      if (isExpired(newer, Date.now() - startOf(old)) && versionOf(old) <= TURN_VERSION)
        rmSync(old, { recursive: true, force: true });
    }
  }

  /** The lock for undo and redo, since two processes would otherwise overwrite each other's temporary files. */
  lock(): Result<WriterLock, OpenFailure> {
    return takeWriterLock(this.#finished);
  }

  /** Oldest first. */
  finished(): StoredTurn[] {
    return childrenOf(this.#finished).flatMap((folder) => {
      const text = textOrEmpty(`${folder}/turn.json`);
      if (!text) return [];
      const { version, ...turn } = JSON.parse(text) as TurnSummary & { version: number };
      refuseNewer(folder, version, TURN_VERSION);
      const undoneAt = Number(textOrEmpty(`${folder}/undone`)) || undefined;
      return { ...turn, folder, startedAt: startOf(folder), undoneAt };
    });
  }

  blobsInUse(): string[] {
    return this.finished().flatMap(({ changes }) => blobsOf(changes));
  }

  mark(turns: readonly StoredTurn[], undone: boolean): void {
    const now = String(this.#timestamp());
    for (const { folder } of turns) {
      if (!undone) rmSync(`${folder}/undone`, { force: true });
      else if (statOf(folder)) writeStoreFile(`${folder}/undone`, now);
    }
  }

  /** The time, but never the same twice, so that it orders this store's operations. */
  #timestamp(): number {
    this.#lastTimestamp = Math.max(Date.now(), this.#lastTimestamp + 1);
    return this.#lastTimestamp;
  }
}

export function startOf(turnFolder: string): number {
  return Number.parseInt(basename(turnFolder), 10);
}

function versionOf(folder: string): number {
  return Number(/^\{\s*"version":\s*(\d+)/.exec(textOrEmpty(`${folder}/turn.json`))?.[1] ?? 0);
}

/** The paths of a folder's entries in order, without the hidden ones. Empty if the folder is missing. */
function childrenOf(folder: string): string[] {
  const names = (ifPresent(() => readdirSync(folder)) ?? []).filter((name) => !name.startsWith("."));
  return names.sort().map((name) => `${folder}/${name}`);
}
