import { realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { displayPath, isInside, parentsOf } from "../../../domain/paths.js";
import { fail, ok } from "../../../domain/result.js";
import { SerialQueue } from "../../../domain/serial-queue.js";
import type { Result } from "../../../ports/result.js";
import type { ChangeEnded, Checkpoints, LeftRunning, TurnRecorder, Unsaved } from "../../../ports/undo.js";
import { causeWithPath, ifPresent, isDiskUnwritable } from "../../base/files/file-failures.js";
import { realPathOf } from "../../base/files/real-path.js";
import { ownStamp } from "../../base/process/process-table.js";
import { statOf } from "../snapshots/disk.js";
import type { UndoContext } from "./context.js";
import { HeldFiles } from "./held-files.js";
import { finishKilledTurns, HEARTBEAT_MS } from "./killed-turns.js";
import { LargeFiles } from "./large-files.js";
import type { ProjectScan, ProjectScans } from "./project-scans.js";
import { TurnLog } from "./turn-log.js";
import { TURN_VERSION } from "./turn-store.js";

type Turn = Parameters<Checkpoints["recordTurn"]>[0];

/** A project with more entries than this is scanned after a command only while the model thinks. */
const QUICK_SCAN_ENTRIES = 2000;
const SCAN_MS_PER_ENTRY = 0.005;
/** The next turn reads this many changed files again in less time than a manifest takes to store. */
const MAX_CACHE_LAG = 100;
const MAX_COMMAND_CHARS = 2000;

/**
 * Scans the project before and after each command: what differs is the turn's. In a large project, commands that
 * follow each other in less time than a scan takes share one pair. A file tool costs only two reads of its file.
 */
export class GitTurnRecorder implements TurnRecorder {
  readonly #queue = new SerialQueue();
  readonly #held = new HeldFiles();
  readonly #large: LargeFiles;
  #log: TurnLog | undefined;
  #scan: ProjectScan | undefined;
  #scanFailure: string | undefined;
  /** The commands that are running, or have left a process running. */
  readonly #running = new Map<number, string>();
  /** Those of them that go on as jobs. */
  readonly #jobs = new Set<number>();
  #heartbeat: NodeJS.Timeout | undefined;
  #pendingScan: NodeJS.Timeout | undefined;
  #nextId = 0;
  #warned = false;
  #ended = false;

  constructor(
    private readonly context: UndoContext,
    private readonly scans: ProjectScans,
    private readonly turn: Turn,
    private readonly warn: (text: string) => void,
    private readonly onFinished: () => Promise<void>,
  ) {
    this.#large = new LargeFiles(context);
  }

  changing(path?: string, command = ""): Promise<Result<ChangeEnded>> {
    const id = this.#nextId++;
    return this.#queue.run(async () => {
      if (this.#ended) return ok(async () => {});
      try {
        this.#log ??= await this.#begin();
        if (path === undefined)
          return ok(await this.#beforeCommand(this.#log, id, command.slice(0, MAX_COMMAND_CHARS)));
        const log = this.#log;
        await log.openWrite(id, await this.#pathsTouchedBy(path));
        return ok(() => this.#enqueue(() => log.closeWrite(id)));
      } catch (thrown) {
        return fail(`stopped before a change that couldn't have been undone: ${causeWithPath(thrown)}`);
      }
    });
  }

  async unsaved(): Promise<Unsaved> {
    if (this.#scanFailure || !this.#scan) return { paths: [], failure: this.#scanFailure };
    const { paths, linked = [], failure } = this.#scan.unsaved;
    const files = [...this.#large.unsaved.keys()];
    // A pack is read-only already, to everyone but root.
    const packs = process.getuid?.() === 0 ? linked.filter((path) => path.endsWith(".pack")) : [];
    return { paths: [...files, ...paths], linked, exposed: [...packs, ...files], failure };
  }

  end(): Promise<void> {
    return this.#enqueue(async () => {
      const log = this.#log;
      this.#ended = true;
      this.#running.clear();
      clearInterval(this.#heartbeat);
      clearTimeout(this.#pendingScan);
      if (!log) return;
      try {
        for (const id of [...log.state.writes.keys()]) await log.closeWrite(id);
        if (log.state.window) await this.#rescan(log);
        log.finish();
      } catch (thrown) {
        // This leaves it to be finished later, like a killed turn.
        log.add({ kind: "stopped", at: Date.now() });
        throw thrown;
      } finally {
        this.#held.release();
        log.close();
      }
      const isFarBehind = (log.state.steps.at(-1)?.changes.length ?? 0) > MAX_CACHE_LAG;
      if (this.#scan && isFarBehind) this.scans.remember(this.#scan.manifest);
      await this.onFinished();
    });
  }

  async #begin(): Promise<TurnLog> {
    // Killed turns are finished first, or this turn's changes would pass for theirs.
    await finishKilledTurns(this.context);
    const log = new TurnLog(this.context, this.context.turns.begin());
    const { runId, prompt } = this.turn;
    log.add({ kind: "start", version: TURN_VERSION, runId, prompt, pid: process.pid, stamp: ownStamp() });
    const beat = () => this.#enqueue(async () => void (this.#running.size > 0 && log.heartbeat()));
    this.#heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
    return log;
  }

  async #beforeCommand(log: TurnLog, id: number, command: string): Promise<ChangeEnded> {
    const followsAtOnce = this.#pendingScan !== undefined && log.state.window && !log.state.window.jobs;
    clearTimeout(this.#pendingScan);
    this.#pendingScan = undefined;
    this.#running.set(id, command);
    try {
      if (followsAtOnce) log.add({ kind: "command", command });
      else await this.#rescan(log);
      if (this.#scan?.diskError) throw this.#scan.diskError;
      this.#scanFailure = undefined;
    } catch (thrown) {
      if (isDiskUnwritable(thrown)) throw thrown;
      this.#scanFailure = causeWithPath(thrown);
      log.add({ kind: "uncovered", text: `What a command changed: ${this.#scanFailure}.` });
    }
    return (leftRunning) => this.#enqueue(() => this.#afterCommand(log, id, leftRunning));
  }

  async #afterCommand(log: TurnLog, id: number, leftRunning: LeftRunning = false): Promise<void> {
    if (leftRunning === true || !this.#running.has(id)) return;
    if (leftRunning) {
      this.#jobs.add(id);
      void leftRunning.then((hasFinished) => this.#enqueue(() => this.#afterJob(log, id, hasFinished)));
    } else this.#running.delete(id);
    if (!log.state.window) return;
    const entries = this.#scan?.entries.size ?? 0;
    if (entries <= QUICK_SCAN_ENTRIES) return this.#rescan(log);
    clearTimeout(this.#pendingScan);
    this.#pendingScan = setTimeout(() => {
      this.#pendingScan = undefined;
      void this.#enqueue(() => this.#rescan(log));
    }, entries * SCAN_MS_PER_ENTRY).unref();
  }

  #afterJob(log: TurnLog, job: number, hasFinished: boolean): Promise<void> {
    if (hasFinished) log.add({ kind: "finished", job });
    return this.#afterCommand(log, job);
  }

  /** Closes the open window, and opens the next if any command is running or about to. */
  async #rescan(log: TurnLog): Promise<void> {
    const { kept, limits } = this.context;
    const at = Date.now();
    this.#held.keepDeleted(kept, limits.storeBytes - limits.snapshotBytes);
    const scan = await this.scans.next(log.scan);
    const { window } = log.state;
    await log.scanned(scan);
    this.#large.scanned(scan.unsavedFiles, window !== undefined && !window.jobs);
    this.#scan = scan;
    this.#held.release();
    if (this.#running.size === 0) return;
    this.#large.save();
    this.#held.hold(this.#large.unsaved);
    const ids = [...this.#running.keys()];
    const jobs = ids.every((id) => this.#jobs.has(id)) ? ids : undefined;
    log.openWindow({ command: [...this.#running.values()].join("\n"), at, jobs });
    this.scans.remember(scan.manifest);
  }

  /** A write may go through a link or replace it, and may make or empty the folders above it. */
  async #pathsTouchedBy(path: string): Promise<string[]> {
    const { root, excluded } = this.context;
    const given = resolve(root, path);
    const folder = ifPresent(() => realpathSync.native(dirname(given)));
    const direct = folder === dirname(given) && !statOf(given)?.isSymbolicLink();
    const target = direct ? given : await realPathOf(given).catch(() => given);
    const files = [...new Set([given, join(folder ?? dirname(given), basename(given)), target])];
    const mayChange = (parent: string) => isInside(dirname(parent), root) || !statOf(parent);
    const touched = [...files, ...parentsOf(target).filter(mayChange)];
    if (touched.some((one) => excluded.some((folder) => isInside(one, folder)))) {
      this.#log?.add({ kind: "uncovered", text: `${given} belongs to indusagi itself.` });
      return [];
    }
    return touched.map((one) => displayPath(one, root));
  }

  /** Runs steps in order. A failure warns once, and never fails the turn. */
  #enqueue(step: () => Promise<void>): Promise<void> {
    return this.#queue.run(async () => {
      if (this.#ended) return;
      await step().catch((thrown) => {
        if (!this.#warned) this.warn(`Undo may not cover this turn: ${causeWithPath(thrown)}.`);
        this.#warned = true;
      });
    });
  }
}
