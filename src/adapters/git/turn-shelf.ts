import { readdirSync, renameSync, rmSync } from "node:fs";
import { basename } from "node:path";
import type { Change } from "../../domain/undo/change.js";
import type { PastTurn } from "../../domain/undo/history.js";
import type { OpenFailure } from "../../ports/conversation.js";
import type { Result } from "../../ports/result.js";
import { ifPresent } from "../base/files/file-failures.js";
import { takeWriterLock, type WriterLock } from "../base/files/lock.js";
import { makeFolder, publish, statOf, textOrEmpty, uniqueName } from "./disk.js";
import { TURN_VERSION } from "./turn-journal.js";

const KEPT = { turns: 100, ms: 30 * 86_400_000 };

interface SettledTurn {
  readonly runId: string;
  readonly prompt: string;
  /** Paths are relative to the project, or absolute outside it. */
  readonly changes: readonly Change[];
  readonly spared: readonly string[];
  readonly uncovered: readonly string[];
}

export interface ShelvedTurn extends SettledTurn, PastTurn {
  readonly folder: string;
}

let lastMoment = 0;

/** The time, but never the same twice, so that it orders what this process does. */
function moment(): number {
  lastMoment = Math.max(Date.now(), lastMoment + 1);
  return lastMoment;
}

/** Where the bytes that file tools read and wrote are kept: not in the repository, which teammates can read. */
export function savedBytesFolder(turnFolder: string): string {
  return `${turnFolder}/bytes`;
}

/** One folder for each turn that changed something, named by when it began, first in `running`, then in `turns`. */
export class TurnShelf {
  readonly #running: string;
  readonly #settled: string;

  constructor(stateDir: string) {
    this.#running = `${stateDir}/undo/running`;
    this.#settled = `${stateDir}/undo/turns`;
  }

  begin(): string {
    const folder = `${this.#running}/${moment()}-${uniqueName()}`;
    makeFolder(savedBytesFolder(folder));
    return folder;
  }

  running(): string[] {
    return foldersIn(this.#running);
  }

  runningManifests(): string[] {
    return this.running().flatMap((folder) => foldersIn(folder).filter((path) => path.endsWith(".manifest")));
  }

  /** Moves a turn to the settled ones, with only what undoing it needs. */
  shelve(running: string, turn: SettledTurn): void {
    const folder = `${this.#settled}/${basename(running)}`;
    publish(`${running}/turn.json`, JSON.stringify({ version: TURN_VERSION, ...turn }));
    makeFolder(this.#settled);
    renameSync(running, folder);
    const needed = new Set(["turn.json", "bytes", ...blobsOf(turn)]);
    for (const path of [...foldersIn(folder), ...foldersIn(savedBytesFolder(folder))]) {
      if (!needed.has(basename(path))) remove(path);
    }
    for (const [age, old] of foldersIn(this.#settled).reverse().entries()) {
      const expired = age >= KEPT.turns || Date.now() - startOf(old) > KEPT.ms;
      if (expired && age > 0 && versionOf(old) <= TURN_VERSION) remove(old);
    }
  }

  /** Held while turns are undone or redone. Two processes at once would trip over each other's half-written files. */
  lock(): Result<WriterLock, OpenFailure> {
    return takeWriterLock(this.#settled);
  }

  drop(folder: string): void {
    remove(folder);
  }

  /** Oldest first. */
  settled(): ShelvedTurn[] {
    return foldersIn(this.#settled).flatMap((folder) => {
      const text = textOrEmpty(`${folder}/turn.json`);
      if (!text) return [];
      const { version, ...turn } = JSON.parse(text) as SettledTurn & { version: number };
      refuseNewer(version, folder);
      return {
        ...turn,
        folder,
        startedAt: startOf(folder),
        undoneAt: Number(textOrEmpty(`${folder}/undone`)) || undefined,
      };
    });
  }

  blobsInUse(): string[] {
    return this.settled().flatMap(blobsOf);
  }

  mark(turns: readonly ShelvedTurn[], undone: boolean): void {
    const now = String(moment());
    for (const { folder } of turns) {
      if (!undone) remove(`${folder}/undone`);
      else if (statOf(folder)) publish(`${folder}/undone`, now);
    }
  }
}

export function refuseNewer(version: number, folder: string): void {
  if (version > TURN_VERSION)
    throw new Error(`${folder} was written by a newer version of indusagi; upgrade to use it`);
}

export function startOf(turnFolder: string): number {
  return Number.parseInt(basename(turnFolder), 10);
}

function versionOf(folder: string): number {
  return Number(/^\{\s*"version":\s*(\d+)/.exec(textOrEmpty(`${folder}/turn.json`))?.[1] ?? 0);
}

function blobsOf({ changes }: SettledTurn): string[] {
  return changes.flatMap(({ before, after }) => [before?.blob ?? "", after?.blob ?? ""]);
}

function foldersIn(folder: string): string[] {
  const names = (ifPresent(() => readdirSync(folder)) ?? []).filter((name) => !name.startsWith("."));
  return names.sort().map((name) => `${folder}/${name}`);
}

function remove(path: string): void {
  rmSync(path, { recursive: true, force: true });
}
