import { rmSync } from "node:fs";
import { resolve } from "node:path";
import { isInside } from "../../../domain/paths.js";
import { formatBytes } from "../../../domain/text/amounts.js";
import type { AttributedChanges, FileObservation } from "../../../domain/undo/attribution.js";
import { sameState } from "../../../domain/undo/change.js";
import { replay, summarizeTurn, type TurnRecord, unclosedWindows } from "../../../domain/undo/turn-record.js";
import { causeWithPath, isDiskUnwritable } from "../../base/files/file-failures.js";
import { JournalFile, readRecords } from "../../base/files/journal.js";
import { writeInPlace } from "../../base/files/private-files.js";
import { isRunning } from "../../base/process/process-table.js";
import { observePath, statOf, uniqueName } from "../snapshots/disk.js";
import { Manifest } from "../snapshots/manifest.js";
import type { ProjectFiles } from "../snapshots/project-files.js";
import { type Repository, refuseNewer } from "../snapshots/repository.js";
import type { ScanLimits } from "../snapshots/scanner.js";
import { savedBytesFolder, startOf, TURN_VERSION, type TurnStore } from "./turn-store.js";

const LIMITS: ScanLimits = { entries: 100_000, fileBytes: 2 ** 26, totalBytes: 2 ** 30, listingMs: 10_000 };
/** A project that holds the home folder is seldom one project, so it is given up on sooner. */
const HOME_LIMITS: ScanLimits = { ...LIMITS, entries: 10_000, totalBytes: 2 ** 27, listingMs: 1000 };

export const HEARTBEAT_MS = 100;
/** A killed turn's last tool is taken to have run for this long after the last heartbeat. */
const AFTER_LAST_HEARTBEAT_MS = 3 * HEARTBEAT_MS;
const JOURNAL = "journal.jsonl";

export interface UndoContext {
  readonly repository: Repository;
  readonly project: ProjectFiles;
  readonly turns: TurnStore;
  readonly home: string | undefined;
  /** The working folder, relative to the project. It is covered even if its repository ignores it. */
  readonly folder: string;
}

type NamedManifest = { readonly name: string; readonly manifest: Manifest };

/** One turn's journal, written before each change so that a killed turn can be undone. */
export class TurnLog {
  readonly #journal: JournalFile;
  readonly #folder: string;
  readonly #context: UndoContext;
  readonly #records: TurnRecord[];
  readonly #warn: (text: string) => void;
  /** What each path was seen to hold since the last snapshot. */
  readonly #lastSeen = new Map<string, FileObservation | null>();
  #first: NamedManifest | undefined;
  #latest: NamedManifest | undefined;

  constructor(context: UndoContext, folder: string, records: TurnRecord[], warn: (text: string) => void) {
    this.#journal = new JournalFile(`${folder}/${JOURNAL}`);
    this.#folder = folder;
    this.#context = context;
    this.#records = records;
    this.#warn = warn;
  }

  /** Shows that the turn is alive, and returns the time by the file system's clock. */
  heartbeat(): number {
    return this.#journal.heartbeat();
  }

  add(record: TurnRecord): void {
    this.#journal.append(record);
    this.#records.push(record);
  }

  cannotCover(text: string): void {
    if (this.#records.some((record) => record.kind === "uncovered" && record.text === text)) return;
    this.add({ kind: "uncovered", text });
    this.#warn(text);
  }

  /** Saves what one path holds now. */
  observe(path: string, byTool: boolean): void {
    const absolute = resolve(this.#context.project.root, path);
    const keep = (blob: string, bytes: Buffer) => {
      const file = `${savedBytesFolder(this.#folder)}/${blob}`;
      if (statOf(file)?.size !== bytes.length) writeInPlace(file, bytes);
    };
    let state: FileObservation | null;
    try {
      if ((statOf(absolute)?.size ?? 0) > LIMITS.fileBytes)
        throw new Error(`it is over ${formatBytes(LIMITS.fileBytes)}`);
      state = observePath(absolute, keep);
    } catch (thrown) {
      if (isDiskUnwritable(thrown)) throw thrown;
      this.cannotCover(`Undo can't cover ${path}: ${causeWithPath(thrown)}.`);
      return;
    }
    const last = this.#lastSeen.get(path);
    if (last === undefined || !sameState(last, state)) this.add({ kind: "saw", path, state, byTool });
    this.#lastSeen.set(path, state);
  }

  /** Saves the whole project. Undefined, after a warning, if it can't be covered. Throws on a full disk. */
  async snapshot(): Promise<Manifest | undefined> {
    const { repository, project, home, folder } = this.#context;
    const at = this.heartbeat();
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
      const leftOut = [...ignored, ...oversized, ...unreadable];
      this.add({ kind: "snapshot", at, manifest: this.#latest.name, leftOut });
      return manifest;
    } catch (thrown) {
      if (isDiskUnwritable(thrown)) throw thrown;
      this.cannotCover(`Undo can't cover what commands change in ${project.root}: ${causeWithPath(thrown)}.`);
      return undefined;
    }
  }

  /** Takes a last snapshot, and stores the turn if there is anything to undo or report. No tool ran after `end`. */
  async finish(end: number): Promise<void> {
    try {
      await this.#store(end);
    } catch (thrown) {
      // This leaves it to be finished later, like a killed turn.
      this.add({ kind: "stopped", at: end });
      throw thrown;
    } finally {
      this.#journal.close();
    }
  }

  async #store(end: number): Promise<void> {
    const { project, turns } = this.#context;
    const records = this.#records;
    for (const path of unclosedWindows(records).flatMap(({ paths }) => paths ?? [])) this.observe(path, false);
    if (records.some(({ kind }) => kind === "snapshot")) await this.snapshot();
    const summary = summarizeTurn(records, this.#attribute(end), (path) => !!statOf(`${project.root}/${path}`));
    if (summary) turns.finish(this.#folder, summary);
    else rmSync(this.#folder, { recursive: true, force: true });
  }

  /** If a snapshot is lost, the file tools' changes can still be undone. */
  #attribute(end: number): AttributedChanges {
    const replayed = (records: readonly TurnRecord[]) =>
      replay(records, end, ({ manifest, at, leftOut }) => this.#manifest(manifest).asSnapshot(at, leftOut));
    try {
      return replayed(this.#records);
    } catch (thrown) {
      this.cannotCover(`Undo can't cover what commands changed: ${causeWithPath(thrown)}.`);
      return replayed(this.#records.filter(({ kind }) => kind !== "snapshot"));
    }
  }

  #manifest(name: string): Manifest {
    const held = [this.#first, this.#latest].find((one) => one?.name === name);
    const manifest = held?.manifest ?? Manifest.load(`${this.#folder}/${name}`);
    if (!manifest) throw new Error(`a snapshot is missing from ${this.#folder}`);
    return manifest;
  }
}

/** Finishes the turns that killed processes left, and tells whether any turn is still running. */
export async function recoverAbandonedTurns(context: UndoContext): Promise<{ anyRunning: boolean }> {
  let anyRunning = false;
  for (const folder of context.turns.running()) {
    const journal = `${folder}/${JOURNAL}`;
    // A line that a crash cut short is dropped, since the change that it announced was never made.
    const records = readRecords(journal) as TurnRecord[];
    const start = records.find((record) => record.kind === "start");
    if (!start) {
      if (Date.now() - startOf(folder) > 60_000) rmSync(folder, { recursive: true, force: true });
      continue;
    }
    refuseNewer(folder, start.version, TURN_VERSION);
    const recorded = records.find((record) => record.kind === "stopped");
    if (!recorded && isRunning(start.pid, start.stamp)) {
      anyRunning = true;
      continue;
    }
    // Finishing writes to the journal, so the time of death is recorded in case this process is killed too.
    const at = recorded?.at ?? (statOf(journal)?.mtimeMs ?? 0) + AFTER_LAST_HEARTBEAT_MS;
    try {
      const log = new TurnLog(context, folder, records, () => {});
      if (!recorded) log.add({ kind: "stopped", at });
      await log.finish(at);
    } catch (thrown) {
      const finishedByAnother = !statOf(journal);
      if (!finishedByAnother) throw thrown;
    }
  }
  return { anyRunning };
}
