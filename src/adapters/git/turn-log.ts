import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { isInside } from "../../domain/paths.js";
import { count, formatBytes } from "../../domain/text/amounts.js";
import type { Sighting } from "../../domain/undo/attribution.js";
import { sameState } from "../../domain/undo/change.js";
import { causeWithPath, isDiskUnwritable } from "../base/files/file-failures.js";
import { PRIVATE_FILE } from "../base/files/private-files.js";
import { inspect, statOf, uniqueName } from "./disk.js";
import type { Manifest } from "./manifest.js";
import type { ProjectFiles } from "./project-files.js";
import type { Repository } from "./repository.js";
import type { Limits } from "./scanner.js";
import { loadManifest, replay, TurnJournal, type TurnRecord } from "./turn-journal.js";
import { savedBytesFolder, type TurnShelf } from "./turn-shelf.js";

const LIMITS: Limits = { entries: 100_000, fileBytes: 2 ** 26, totalBytes: 2 ** 30, listingMs: 10_000 };
/** A project that holds the home folder is seldom one project, so it is given up on sooner. */
const HOME_LIMITS: Limits = { ...LIMITS, entries: 10_000, totalBytes: 2 ** 27, listingMs: 1000 };

export interface UndoContext {
  readonly repository: Repository;
  readonly project: ProjectFiles;
  readonly shelf: TurnShelf;
  readonly home: string | undefined;
  /** The working folder, relative to the project. It is covered even if its repository ignores it. */
  readonly folder: string;
}

interface NamedManifest {
  readonly name: string;
  readonly manifest: Manifest;
}

/** One turn's evidence, whether this process is running the turn or has found it left by a dead one. */
export class TurnLog {
  readonly journal: TurnJournal;
  readonly #folder: string;
  readonly #context: UndoContext;
  readonly #records: TurnRecord[];
  readonly #warn: (text: string) => void;
  /** Since the last snapshot. */
  readonly #lastSeen = new Map<string, Sighting | null>();
  #first: NamedManifest | undefined;
  #latest: NamedManifest | undefined;

  constructor(context: UndoContext, folder: string, records: TurnRecord[], warn: (text: string) => void) {
    this.journal = new TurnJournal(folder);
    this.#folder = folder;
    this.#context = context;
    this.#records = records;
    this.#warn = warn;
  }

  get latest(): Manifest | undefined {
    return this.#latest?.manifest;
  }

  add(record: TurnRecord): void {
    this.journal.add(record);
    this.#records.push(record);
  }

  cannotCover(text: string): void {
    if (this.#records.some((record) => record.kind === "uncovered" && record.text === text)) return;
    this.add({ kind: "uncovered", text });
    this.#warn(text);
  }

  /** Saves what one path holds now. */
  look(path: string, byTool: boolean): void {
    const absolute = resolve(this.#context.project.root, path);
    const keep = (blob: string, bytes: Buffer) => {
      const file = `${savedBytesFolder(this.#folder)}/${blob}`;
      if (statOf(file)?.size !== bytes.length) writeFileSync(file, bytes, { mode: PRIVATE_FILE });
    };
    let state: Sighting | null;
    try {
      if ((statOf(absolute)?.size ?? 0) > LIMITS.fileBytes)
        throw new Error(`it is over ${formatBytes(LIMITS.fileBytes)}`);
      state = inspect(absolute, keep);
    } catch (thrown) {
      if (isDiskUnwritable(thrown)) throw thrown;
      this.cannotCover(`Undo can't cover ${path}: ${causeWithPath(thrown)}.`);
      return;
    }
    const last = this.#lastSeen.get(path);
    if (last === undefined || !sameState(last, state)) this.add({ kind: "saw", path, state, byTool });
    this.#lastSeen.set(path, state);
  }

  /** Saves the whole project. False, after a warning, if it can't be covered. Like `look`, it throws on a full disk. */
  async snapshot(): Promise<boolean> {
    const { repository, project, home, folder } = this.#context;
    const at = this.journal.beat();
    try {
      repository.open();
      const before = this.#records.findLast((record) => record.kind === "snapshot");
      // A file stays covered for the turn even if a command starts ignoring it.
      const include = [`${folder}/`, ...(before ? this.#manifest(before.manifest).entries.keys() : [])];
      const limits = home !== undefined && isInside(home, project.root) ? HOME_LIMITS : LIMITS;
      const { manifest, ignored, oversized, unreadable } = await project.scan(include, limits);
      if (manifest !== this.#latest?.manifest) this.#latest = { name: `${uniqueName()}.manifest`, manifest };
      this.#lastSeen.clear();
      this.#first ??= this.#latest;
      const file = `${this.#folder}/${this.#latest.name}`;
      if (!statOf(file)) manifest.save(file);
      this.add({
        kind: "snapshot",
        at,
        manifest: this.#latest.name,
        leftOut: [...ignored, ...oversized, ...unreadable],
      });
      return true;
    } catch (thrown) {
      if (isDiskUnwritable(thrown)) throw thrown;
      this.cannotCover(`Undo can't cover what commands change in ${project.root}: ${causeWithPath(thrown)}.`);
      return false;
    }
  }

  /** Takes a last look, and shelves the turn if there is anything to undo or to say. No tool ran after `end`. */
  async settle(end: number): Promise<void> {
    try {
      await this.#shelve(end);
    } catch (thrown) {
      // This leaves it to be settled later, like a killed turn.
      this.add({ kind: "stopped", at: end });
      throw thrown;
    } finally {
      this.journal.close();
    }
  }

  async #shelve(end: number): Promise<void> {
    const records = this.#records;
    const closed = new Set(records.flatMap((record) => (record.kind === "close" ? record.id : [])));
    const unfinished = records.flatMap((record) => (record.kind === "open" && !closed.has(record.id) ? record : []));
    for (const path of unfinished.flatMap(({ paths }) => paths ?? [])) this.look(path, false);
    if (records.some(({ kind }) => kind === "snapshot")) await this.snapshot();

    const { changes, spared, movedIn } = this.#outcome(end);
    const problems = [
      ...records.flatMap((record) => (record.kind === "uncovered" ? record.text : [])),
      ...this.#losses(),
    ];
    const start = records.find((record) => record.kind === "start");
    const worthKeeping = [changes, spared, problems, movedIn].some(({ length }) => length > 0);
    if (!start || !worthKeeping) return this.#context.shelf.drop(this.#folder);
    const uncovered = [
      ...problems,
      ...movedIn.map((path) => `${path} was moved from a place that undo doesn't cover, and stays.`),
      ...this.#blindSpots(unfinished.some(({ paths }) => !paths)),
    ];
    this.#context.shelf.shelve(this.#folder, { runId: start.runId, prompt: start.prompt, changes, spared, uncovered });
  }

  #outcome(end: number) {
    try {
      return replay(this.#records, end, (name) => this.#manifest(name)).outcome();
    } catch (thrown) {
      this.cannotCover(`Undo can't cover what commands changed: ${causeWithPath(thrown)}.`);
      const fileTools = this.#records.filter(({ kind }) => kind !== "snapshot");
      return replay(fileTools, end, (name) => this.#manifest(name)).outcome();
    }
  }

  /** A turn that only deleted ignored files is kept for this, or undo would take the turn before it for the last. */
  #losses(): string[] {
    const leftOut = this.#records.find((record) => record.kind === "snapshot")?.leftOut ?? [];
    const gone = leftOut.filter((path) => !statOf(`${this.#context.project.root}/${path}`));
    return gone.length > 0 ? [`${someOf(gone)} went during the turn, and can't be brought back.`] : [];
  }

  #blindSpots(killed: boolean): string[] {
    const snapshots = this.#records.filter((record) => record.kind === "snapshot");
    if (snapshots.length === 0) return [];
    const leftOut = [...new Set(snapshots.flatMap((snapshot) => snapshot.leftOut))];
    const examples = leftOut.length > 0 ? ` (${someOf(leftOut)})` : "";
    return [
      `What commands did to ignored or very large files${examples}, to git's own data, or outside the project.`,
      ...(killed ? ["The turn was killed during a command, so a file that you deleted since may come back too."] : []),
    ];
  }

  #manifest(name: string): Manifest {
    const held = [this.#first, this.#latest].find((one) => one?.name === name);
    return held?.manifest ?? loadManifest(this.#folder, name);
  }
}

function someOf(paths: readonly string[]): string {
  return paths.slice(0, 5).join(", ") + (paths.length > 5 ? ` and ${count(paths.length - 5, "other")}` : "");
}
