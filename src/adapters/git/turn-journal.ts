import { closeSync, fstatSync, openSync, writeSync } from "node:fs";
import { parseObject } from "../../domain/json.js";
import { Attribution, type Sighting, type Window } from "../../domain/undo/attribution.js";
import { PRIVATE_FILE } from "../base/files/private-files.js";
import { statOf, textOrEmpty } from "./disk.js";
import { Manifest } from "./manifest.js";

export const TURN_VERSION = 1;

interface TurnStart {
  readonly kind: "start";
  readonly version: number;
  readonly runId: string;
  readonly prompt: string;
  readonly pid: number;
  readonly stamp: number;
}

interface SnapshotRecord {
  readonly kind: "snapshot";
  readonly at: number;
  /** In the turn's folder. */
  readonly manifest: string;
  readonly leftOut: readonly string[];
}

/** Paths are relative to the project, or absolute outside it. */
export type TurnRecord =
  | TurnStart
  | SnapshotRecord
  | { readonly kind: "open"; readonly id: number; readonly at: number; readonly paths?: readonly string[] | undefined }
  | { readonly kind: "close"; readonly id: number; readonly at: number; readonly missing?: string[] | undefined }
  | { readonly kind: "saw"; readonly path: string; readonly state: Sighting | null; readonly byTool: boolean }
  | { readonly kind: "uncovered"; readonly text: string }
  | { readonly kind: "stopped"; readonly at: number };

/** A killed turn's last tool is taken to have run for a few beats after the last one. */
export const HEARTBEAT_MS = 100;
const LAST_BEATS_MS = 3 * HEARTBEAT_MS;

/** What a running turn has seen so far, written before each change so that a killed turn can be undone. */
export class TurnJournal {
  readonly #file: number;

  constructor(folder: string) {
    this.#file = openSync(journalPath(folder), "a", PRIVATE_FILE);
  }

  add(record: TurnRecord): void {
    writeSync(this.#file, `\n${JSON.stringify(record)}`);
  }

  /** Leaves a sign of life, and returns its time by the clock that stamps files, which lags the system's. */
  beat(): number {
    writeSync(this.#file, "\n");
    return fstatSync(this.#file).mtimeMs;
  }

  close(): void {
    closeSync(this.#file);
  }
}

function journalPath(folder: string): string {
  return `${folder}/journal.jsonl`;
}

/** A line that a crash cut short is dropped: the change that it announced was never made. */
export function readJournal(folder: string): TurnRecord[] {
  return textOrEmpty(journalPath(folder))
    .split("\n")
    .filter(Boolean)
    .flatMap((line) => (parseObject(line) as TurnRecord | undefined) ?? []);
}

/** The latest time at which the turn's tools can have been running. */
export function lastSignOfLife(folder: string): number {
  return (statOf(journalPath(folder))?.mtimeMs ?? 0) + LAST_BEATS_MS;
}

export function loadManifest(folder: string, name: string): Manifest {
  const manifest = Manifest.load(`${folder}/${name}`);
  if (!manifest) throw new Error(`a snapshot is missing from ${folder}`);
  return manifest;
}

/** Works out whose changes were whose. A window that was never closed ends at `end`. */
export function replay(
  records: readonly TurnRecord[],
  end: number,
  manifestOf: (name: string) => Manifest,
): Attribution {
  const closes = new Map(records.flatMap((record) => (record.kind === "close" ? [[record.id, record]] : [])));
  const attribution = new Attribution();
  for (const record of records) {
    if (record.kind === "saw") attribution.saw(record.path, record.state, record.byTool);
    if (record.kind === "snapshot") {
      attribution.snapshot(manifestOf(record.manifest).asSnapshot(record.at, record.leftOut));
    }
    if (record.kind !== "open") continue;
    const close = closes.get(record.id);
    // A file tool that finished has said itself what it wrote.
    if (close && record.paths) continue;
    const window: Window = { from: record.at, to: close?.at ?? end, paths: record.paths, missing: close?.missing };
    attribution.window(window);
  }
  return attribution;
}
