import { realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { displayPath, isInside } from "../../domain/paths.js";
import { messageOf } from "../../domain/result.js";
import { SerialQueue } from "../../domain/serial-queue.js";
import type { TurnRecorder } from "../../ports/undo.js";
import { isRunning, ownStamp } from "../filesystem/process-identity.js";
import { realPathOf } from "../filesystem/real-path.js";
import { ifPresent, statOf } from "./disk.js";
import { parentsOf } from "./file-names.js";
import { HEARTBEAT_MS, lastSignOfLife, readJournal, TURN_VERSION } from "./turn-journal.js";
import { TurnLog, type UndoContext } from "./turn-log.js";
import { refuseNewer, startOf } from "./turn-shelf.js";

/** Glances at the project between commands may take this long, plus this share of the turn's time. */
const GLANCES = { ms: 5, share: 0.01, msPerFile: 0.015 };

/** Settles the turns that killed processes left. Returns the run ids of those that are still going. */
export async function settleAbandoned(context: UndoContext): Promise<string[]> {
  const live: string[] = [];
  for (const folder of context.shelf.running()) {
    const records = readJournal(folder);
    const start = records.find((record) => record.kind === "start");
    if (!start) {
      if (Date.now() - startOf(folder) > 60_000) context.shelf.drop(folder);
      continue;
    }
    refuseNewer(start.version, folder);
    const recorded = records.find((record) => record.kind === "stopped");
    if (!recorded && isRunning(start.pid, start.stamp)) {
      live.push(start.runId);
      continue;
    }
    // Settling writes to the journal, so the time of death is put on record in case this process is killed too.
    const at = recorded?.at ?? lastSignOfLife(folder);
    try {
      const log = new TurnLog(context, folder, records, () => {});
      if (!recorded) log.add({ kind: "stopped", at });
      await log.settle(at);
    } catch (thrown) {
      const settledByAnother = !statOf(`${folder}/journal.jsonl`);
      if (!settledByAnother) throw thrown;
    }
  }
  return live;
}

/** A file tool's change costs two reads of its file. The first command costs a snapshot, and the turn's end another. */
export class Recorder implements TurnRecorder {
  readonly #context: UndoContext;
  readonly #turn: { readonly runId: string; readonly prompt: string };
  readonly #warn: (text: string) => void;
  readonly #afterwards: () => Promise<void>;
  readonly #queue = new SerialQueue();
  readonly #open = new Set<number>();
  readonly #began = performance.now();
  #log: TurnLog | undefined;
  #heartbeat: NodeJS.Timeout | undefined;
  #nextId = 0;
  #commands: "none" | "covered" | "uncovered" = "none";
  #lastCommandEnd = 0;
  /** What was gone when the last command ended, if there was time to look. */
  #missing: ReadonlySet<string> | undefined;
  #glancedMs = 0;
  /** When each path was last changed by a file tool. */
  readonly #written = new Map<string, number | undefined>();
  #warned = false;
  #over = false;

  constructor(
    context: UndoContext,
    turn: { readonly runId: string; readonly prompt: string },
    warn: (text: string) => void,
    afterwards: () => Promise<void>,
  ) {
    this.#context = context;
    this.#turn = turn;
    this.#warn = warn;
    this.#afterwards = afterwards;
  }

  async changing(path?: string): Promise<() => Promise<void>> {
    const id = this.#nextId++;
    let paths: string[] | undefined;
    await this.#safely(async () => {
      this.#log ??= await this.#begin();
      if (path === undefined) await this.#beforeCommand(this.#log);
      else paths = await this.#pathsTouchedBy(path);
      for (const one of paths ?? []) this.#log.look(one, false);
      this.#log.add({ kind: "open", id, at: this.#log.journal.beat(), paths });
      this.#open.add(id);
    });
    return () => this.#safely(async () => this.#close(id, paths));
  }

  async end(): Promise<void> {
    await this.#safely(async () => {
      this.#over = true;
      clearInterval(this.#heartbeat);
      if (!this.#log) return;
      await this.#log.settle(this.#log.journal.beat());
      await this.#afterwards();
    });
  }

  async #begin(): Promise<TurnLog> {
    // First, or this turn's changes would hide theirs.
    await settleAbandoned(this.#context);
    const log = new TurnLog(this.#context, this.#context.shelf.begin(), [], this.#warn);
    const { runId, prompt } = this.#turn;
    log.add({ kind: "start", version: TURN_VERSION, runId, prompt, pid: process.pid, stamp: ownStamp() });
    const beat = () => this.#safely(async () => void (this.#open.size > 0 && log.journal.beat()));
    this.#heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
    return log;
  }

  /** An edit that the user made since the last command is saved first, as the next may change the same file. */
  async #beforeCommand(log: TurnLog): Promise<void> {
    if (this.#commands === "none") this.#commands = (await log.snapshot()) ? "covered" : "uncovered";
    else if (this.#commands === "covered" && this.#open.size === 0 && this.#userMayHaveEdited()) await log.snapshot();
  }

  #close(id: number, paths: readonly string[] | undefined): void {
    const log = this.#log;
    if (!log || !this.#open.delete(id)) return;
    const at = log.journal.beat();
    const changedAt = (path: string) => statOf(resolve(this.#context.project.root, path))?.ctimeMs;
    for (const path of paths ?? []) {
      log.look(path, true);
      for (const touched of [path, dirname(path)]) this.#written.set(touched, changedAt(touched));
    }
    if (!paths) this.#lastCommandEnd = at;
    const missing = paths ? undefined : this.#glance()?.filter((path) => changedAt(path) === undefined);
    if (!paths) this.#missing = missing && new Set(missing);
    log.add({ kind: "close", id, at, missing });
  }

  #userMayHaveEdited(): boolean {
    const known = this.#glance();
    if (!known) return false;
    return [".", ...known].some((path) => {
      const changedAt = statOf(`${this.#context.project.root}/${path}`)?.ctimeMs;
      if (this.#written.has(path) && this.#written.get(path) === changedAt) return false;
      return changedAt === undefined ? this.#missing?.has(path) === false : changedAt > this.#lastCommandEnd;
    });
  }

  /** The last snapshot's paths, if there is time to look at them all. */
  #glance(): string[] | undefined {
    const entries = this.#log?.latest?.entries;
    const total = this.#glancedMs + (entries?.size ?? 0) * GLANCES.msPerFile;
    if (!entries || total > GLANCES.ms + (performance.now() - this.#began) * GLANCES.share) return undefined;
    this.#glancedMs = total;
    return [...entries.keys()];
  }

  /** A write may go through a link or replace it, and may make or empty the folders above it. */
  async #pathsTouchedBy(path: string): Promise<string[]> {
    const { project } = this.#context;
    const given = resolve(project.root, path);
    const folder = ifPresent(() => realpathSync.native(dirname(given)));
    const direct = folder === dirname(given) && !statOf(given)?.isSymbolicLink();
    const target = direct ? given : await realPathOf(given).catch(() => given);
    const files = [...new Set([given, join(folder ?? dirname(given), basename(given)), target])];
    const mayChange = (parent: string) => isInside(dirname(parent), project.root) || !statOf(parent);
    const touched = [...files, ...parentsOf(target).filter(mayChange)];
    if (touched.some((one) => project.isExcluded(one))) {
      this.#log?.cannotCover(`Undo can't cover ${given}: it belongs to indusagi itself.`);
      return [];
    }
    return touched.map((one) => displayPath(one, project.root));
  }

  /** In order, and never failing the turn. */
  #safely(step: () => Promise<void>): Promise<void> {
    return this.#queue.run(async () => {
      if (this.#over) return;
      await step().catch((thrown) => this.#warnOnce(`Undo may not cover this turn: ${messageOf(thrown)}.`));
    });
  }

  #warnOnce(text: string): void {
    if (!this.#warned) this.#warn(text);
    this.#warned = true;
  }
}
