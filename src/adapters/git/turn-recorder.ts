import { realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { displayPath, isInside } from "../../domain/paths.js";
import { fail, ok } from "../../domain/result.js";
import { SerialQueue } from "../../domain/serial-queue.js";
import type { Result } from "../../ports/result.js";
import type { TurnRecorder } from "../../ports/undo.js";
import { causeWithPath, errorCode, ifPresent, isDiskUnwritable } from "../base/files/file-failures.js";
import { realPathOf } from "../base/files/real-path.js";
import { ownStamp } from "../base/process/process-table.js";
import { settleAbandoned } from "./abandoned-turns.js";
import { statOf } from "./disk.js";
import { EditWatch } from "./edit-watch.js";
import { parentsOf } from "./file-names.js";
import { HEARTBEAT_MS, TURN_VERSION } from "./turn-journal.js";
import { TurnLog, type UndoContext } from "./turn-log.js";

/** A file tool's change costs two reads of its file. The first command costs a snapshot, and the turn's end another. */
export class Recorder implements TurnRecorder {
  readonly #context: UndoContext;
  readonly #turn: { readonly runId: string; readonly prompt: string };
  readonly #warn: (text: string) => void;
  readonly #afterwards: () => Promise<void>;
  readonly #queue = new SerialQueue();
  readonly #open = new Set<number>();
  readonly #watch: EditWatch;
  #log: TurnLog | undefined;
  #heartbeat: NodeJS.Timeout | undefined;
  #nextId = 0;
  #commands: "none" | "covered" | "uncovered" = "none";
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
    this.#watch = new EditWatch(context.project.root);
  }

  async changing(path?: string): Promise<Result<() => Promise<void>>> {
    const id = this.#nextId++;
    let paths: string[] | undefined;
    const open = async () => {
      this.#log ??= await this.#begin();
      if (path === undefined) await this.#beforeCommand(this.#log);
      else paths = await this.#pathsTouchedBy(path);
      for (const one of paths ?? []) this.#log.look(one, false);
      this.#log.add({ kind: "open", id, at: this.#log.journal.beat(), paths });
      this.#open.add(id);
    };
    let refusal: string | undefined;
    await this.#safely(() =>
      open().catch((thrown) => {
        const couldNotBegin = !this.#log && errorCode(thrown) !== undefined;
        if (!couldNotBegin && !isDiskUnwritable(thrown)) throw thrown;
        refusal = `stopped before a change that couldn't have been undone: ${causeWithPath(thrown)}`;
      }),
    );
    return refusal ? fail(refusal) : ok(() => this.#safely(async () => this.#close(id, paths)));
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
    else if (this.#commands === "covered" && this.#open.size === 0) {
      if (this.#watch.userMayHaveEdited(log.latest?.entries)) await log.snapshot();
    }
  }

  #close(id: number, paths: readonly string[] | undefined): void {
    const log = this.#log;
    if (!log || !this.#open.delete(id)) return;
    const at = log.journal.beat();
    for (const path of paths ?? []) {
      log.look(path, true);
      this.#watch.toolWrote(path);
    }
    const missing = paths ? undefined : this.#watch.commandEnded(at, log.latest?.entries);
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

  /** In order, and never failing the turn. */
  #safely(step: () => Promise<void>): Promise<void> {
    return this.#queue.run(async () => {
      if (this.#over) return;
      await step().catch((thrown) => this.#warnOnce(`Undo may not cover this turn: ${causeWithPath(thrown)}.`));
    });
  }

  #warnOnce(text: string): void {
    if (!this.#warned) this.#warn(text);
    this.#warned = true;
  }
}
