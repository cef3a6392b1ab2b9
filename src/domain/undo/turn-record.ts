import { someOf } from "../text/amounts.js";
import type { FileState } from "./change.js";
import { withOnlyLosses } from "./server-changes.js";
import type { Step, TurnSummary } from "./turn.js";

interface TurnStart {
  readonly kind: "start";
  readonly version: number;
  readonly runId: string;
  readonly prompt: string;
  readonly pid: number;
  readonly stamp: number;
}

/**
 * A window is the time between two scans in which commands run. This opens one, and holds the project as it was before.
 * The next `step` with `closes` ends it.
 */
export interface WindowRecord {
  readonly kind: "window";
  readonly at: number;
  readonly command: string;
  /** The ids of the jobs that run in it, if nothing else does. */
  readonly jobs?: readonly number[] | undefined;
  /** The manifest's file name, in the turn's folder. */
  readonly manifest: string;
  /** The paths of which the manifest says nothing. */
  readonly leftOut: readonly string[];
  readonly gitDirs: readonly string[];
}

/** A file tool is about to write these paths, which hold this. */
export interface WriteRecord {
  readonly kind: "write";
  readonly id: number;
  readonly at: number;
  readonly found: readonly (readonly [path: string, state: FileState | null])[];
}

/** A running turn's journal. Each change is announced before it is made, so a killed turn can be finished later. */
export type TurnRecord =
  | TurnStart
  | WindowRecord
  /** Another command is about to run in the open window. */
  | { readonly kind: "command"; readonly command: string }
  /** A job has finished by itself, and so was a slow command and not a server. */
  | { readonly kind: "finished"; readonly job: number }
  | WriteRecord
  | { readonly kind: "step"; readonly step: Step; readonly closes?: "window" | number }
  /** A scan between tools found these files changed by someone else. */
  | { readonly kind: "spared"; readonly paths: readonly string[] }
  | { readonly kind: "uncovered"; readonly text: string }
  | { readonly kind: "stopped"; readonly at: number };

/** The fold of a turn's records. */
export class TurnState {
  start: TurnStart | undefined;
  stoppedAt: number | undefined;
  window: WindowRecord | undefined;
  /** What the first snapshot passed over. */
  leftOut: readonly string[] | undefined;
  readonly writes = new Map<number, WriteRecord>();
  /** What file tools have left at each path since the project was last scanned. */
  readonly written = new Map<string, FileState | null>();
  readonly steps: Step[] = [];
  readonly uncovered = new Set<string>();
  readonly #spared = new Set<string>();
  /** For each step in which only jobs ran, their ids. */
  readonly #jobsOf = new Map<Step, readonly number[]>();
  readonly #finishedJobs = new Set<number>();

  constructor(records: readonly TurnRecord[] = []) {
    for (const record of records) this.apply(record);
  }

  apply(record: TurnRecord): void {
    if (record.kind === "start") this.start = record;
    if (record.kind === "stopped") this.stoppedAt ??= record.at;
    if (record.kind === "write") this.writes.set(record.id, record);
    if (record.kind === "uncovered") this.uncovered.add(record.text);
    if (record.kind === "spared") for (const path of record.paths) this.#spared.add(path);
    if (record.kind === "finished") this.#finishedJobs.add(record.job);
    if (record.kind === "window") this.#scanned(record);
    if (record.kind === "command" && this.window)
      this.window = { ...this.window, command: `${this.window.command}\n${record.command}` };
    if (record.kind !== "step") return;
    const { step, closes } = record;
    if (step.changes.length > 0) this.steps.push(step);
    if (step.command !== undefined && this.window?.jobs) this.#jobsOf.set(step, this.window.jobs);
    if (typeof closes === "number") this.writes.delete(closes);
    if (closes === "window") this.#scanned(undefined);
    else for (const { path, after } of step.changes) this.written.set(path, after);
  }

  summary(exists: (path: string) => boolean): TurnSummary {
    const { runId = "", prompt = "" } = this.start ?? {};
    const uncovered = [...this.uncovered];
    const gone = this.leftOut?.filter((path) => !exists(path)) ?? [];
    if (gone.length > 0) uncovered.push(`The turn removed ${someOf(gone)}, of which undo keeps no copy.`);
    const judged = this.steps.map((step) =>
      this.#ranOnlyServers(step) ? withOnlyLosses(step) : { step, staying: [] },
    );
    const staying = [...new Set(judged.flatMap((one) => one.staying))];
    if (staying.length > 0) uncovered.push(`${someOf(staying)} changed while only a job ran, perhaps by your hand.`);
    const steps = judged.map(({ step }) => step).filter(({ changes }) => changes.length > 0);
    return { runId, prompt, steps, spared: [...this.#spared], uncovered };
  }

  #ranOnlyServers(step: Step): boolean {
    return this.#jobsOf.get(step)?.every((job) => !this.#finishedJobs.has(job)) === true;
  }

  #scanned(window: WindowRecord | undefined): void {
    this.window = window;
    this.leftOut ??= window?.leftOut;
    this.written.clear();
  }
}
