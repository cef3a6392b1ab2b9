import { realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { displayPath, isInside, parentsOf } from "../../../domain/paths.js";
import { fail, ok } from "../../../domain/result.js";
import { SerialQueue } from "../../../domain/serial-queue.js";
import { SnapshotSchedule } from "../../../domain/undo/snapshot-schedule.js";
import type { Result } from "../../../ports/result.js";
import type { Checkpoints, TurnRecorder } from "../../../ports/undo.js";
import { causeWithPath, errorCode, ifPresent, isDiskUnwritable } from "../../base/files/file-failures.js";
import { realPathOf } from "../../base/files/real-path.js";
import { ownStamp } from "../../base/process/process-table.js";
import { statOf } from "../snapshots/disk.js";
import { HEARTBEAT_MS, recoverAbandonedTurns, TurnLog, type UndoContext } from "./turn-log.js";
import { TURN_VERSION } from "./turn-store.js";

type Turn = Parameters<Checkpoints["recordTurn"]>[0];

/** A file tool's change costs two reads of its file. The first command costs a snapshot, and the turn's end another. */
export class GitTurnRecorder implements TurnRecorder {
  readonly #context: UndoContext;
  readonly #turn: Turn;
  readonly #warn: (text: string) => void;
  readonly #onFinished: () => Promise<void>;
  readonly #queue = new SerialQueue();
  readonly #open = new Set<number>();
  readonly #schedule: SnapshotSchedule;
  #log: TurnLog | undefined;
  #heartbeat: NodeJS.Timeout | undefined;
  #nextId = 0;
  #warned = false;
  #ended = false;

  constructor(context: UndoContext, turn: Turn, warn: (text: string) => void, onFinished: () => Promise<void>) {
    this.#context = context;
    this.#turn = turn;
    this.#warn = warn;
    this.#onFinished = onFinished;
    const startedAt = performance.now();
    const changedAt = (path: string) => statOf(resolve(context.project.root, path))?.ctimeMs;
    this.#schedule = new SnapshotSchedule(changedAt, () => performance.now() - startedAt);
  }

  async changing(path?: string): Promise<Result<() => Promise<void>>> {
    const id = this.#nextId++;
    let paths: string[] | undefined;
    const open = async () => {
      this.#log ??= await this.#begin();
      if (path !== undefined) paths = await this.#pathsTouchedBy(path);
      else if (this.#schedule.isDueBeforeCommand(this.#open.size > 0)) {
        this.#schedule.snapshotTaken((await this.#log.snapshot())?.entries);
      }
      for (const one of paths ?? []) this.#log.observe(one, false);
      this.#log.add({ kind: "open", id, at: this.#log.heartbeat(), paths });
      this.#open.add(id);
    };
    let refusal: string | undefined;
    await this.#enqueue(() =>
      open().catch((thrown) => {
        const couldNotBegin = !this.#log && errorCode(thrown) !== undefined;
        if (!couldNotBegin && !isDiskUnwritable(thrown)) throw thrown;
        refusal = `stopped before a change that couldn't have been undone: ${causeWithPath(thrown)}`;
      }),
    );
    return refusal ? fail(refusal) : ok(() => this.#enqueue(async () => this.#close(id, paths)));
  }

  async end(): Promise<void> {
    await this.#enqueue(async () => {
      this.#ended = true;
      clearInterval(this.#heartbeat);
      if (!this.#log) return;
      await this.#log.finish(this.#log.heartbeat());
      await this.#onFinished();
    });
  }

  async #begin(): Promise<TurnLog> {
    // Abandoned turns are finished first, or this turn's changes would hide theirs.
    await recoverAbandonedTurns(this.#context);
    const log = new TurnLog(this.#context, this.#context.turns.begin(), [], this.#warn);
    const { runId, prompt } = this.#turn;
    log.add({ kind: "start", version: TURN_VERSION, runId, prompt, pid: process.pid, stamp: ownStamp() });
    const beat = () => this.#enqueue(async () => void (this.#open.size > 0 && log.heartbeat()));
    this.#heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
    return log;
  }

  #close(id: number, paths: readonly string[] | undefined): void {
    const log = this.#log;
    if (!log || !this.#open.delete(id)) return;
    const at = log.heartbeat();
    for (const path of paths ?? []) {
      log.observe(path, true);
      this.#schedule.toolWrote([path, dirname(path)]);
    }
    const missing = paths ? undefined : this.#schedule.commandEnded(at);
    log.add({ kind: "close", id, at, missing });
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

  /** Runs steps in order. A failure warns once, and never fails the turn. */
  #enqueue(step: () => Promise<void>): Promise<void> {
    return this.#queue.run(async () => {
      if (this.#ended) return;
      await step().catch((thrown) => {
        if (!this.#warned) this.#warn(`Undo may not cover this turn: ${causeWithPath(thrown)}.`);
        this.#warned = true;
      });
    });
  }
}
