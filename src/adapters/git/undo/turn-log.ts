import { rmSync } from "node:fs";
import { type Change, type FileState, isFolder, sameState, UNKNOWN } from "../../../domain/undo/change.js";
import { locate } from "../../../domain/undo/git-data.js";
import { changesBetween, stateIn } from "../../../domain/undo/snapshot.js";
import { type TurnRecord, TurnState, type WindowRecord } from "../../../domain/undo/turn-record.js";
import { tryOr } from "../../base/files/file-failures.js";
import { JournalFile } from "../../base/files/journal.js";
import { pathIn, statOf, uniqueName } from "../snapshots/disk.js";
import { isStoredBlob } from "../snapshots/object-ids.js";
import { TO_READ, withOwnAccess } from "../snapshots/own-access.js";
import { stateAt } from "../snapshots/rewrite.js";
import type { UndoContext } from "./context.js";
import { restateGitChanges } from "./git-changes.js";
import type { PreviousScan } from "./project-scans.js";

export const JOURNAL = "journal.jsonl";

/** Decides which of the changes that were seen are the turn's. */
export type ChangeFilter = (changes: Change[]) => Change[];

/** One turn's journal. It turns what is seen before and after each tool into the turn's steps. */
export class TurnLog {
  readonly state: TurnState;
  readonly #journal: JournalFile;
  #manifest: { readonly name: string; readonly of: PreviousScan["manifest"] } | undefined;

  /** `scan` is the turn's latest. */
  constructor(
    private readonly context: UndoContext,
    private readonly folder: string,
    records: readonly TurnRecord[] = [],
    public scan?: PreviousScan,
  ) {
    this.state = new TurnState(records);
    this.#journal = new JournalFile(`${folder}/${JOURNAL}`);
  }

  /** Shows that the turn is alive, so that the time of a kill is known. */
  heartbeat(): void {
    this.#journal.heartbeat();
  }

  add(record: TurnRecord): void {
    this.#journal.append(record);
    this.state.apply(record);
  }

  /** Takes in a new scan. What differs from the last one is the turn's if a window is open, which this closes. */
  async scanned(next: PreviousScan, filter?: ChangeFilter): Promise<void> {
    const { scan: last, state } = this;
    const seen = last ? changesBetween(last, next, state.written) : [];
    if (last && state.window) {
      const { at: from, command } = state.window;
      const restated = await restateGitChanges(this.context, filter?.(seen) ?? seen, [last, next], state.stoppedAt);
      this.add({
        kind: "step",
        step: { from, to: state.stoppedAt ?? Date.now(), command, ...restated },
        closes: "window",
      });
    } else {
      const files = seen.filter(({ path, before, after }) => !isFolder(before ?? after) && !locate(path, next.gitDirs));
      if (files.length > 0) this.add({ kind: "spared", paths: files.map(({ path }) => path) });
      state.written.clear();
    }
    this.scan = next;
  }

  /** Says that a command is about to change the project from how the latest scan, begun `at`, found it. */
  openWindow({ command, at, jobs }: Pick<WindowRecord, "command" | "at" | "jobs">): void {
    const { manifest, leftOut, gitDirs } = this.scan as PreviousScan;
    const old = this.#manifest;
    const name = old?.of === manifest ? old.name : `${uniqueName()}.manifest`;
    if (name !== old?.name) manifest.save(`${this.folder}/${name}`);
    this.add({ kind: "window", at, command, jobs, manifest: name, leftOut: [...leftOut], gitDirs: [...gitDirs] });
    this.#manifest = { name, of: manifest };
    if (old && name !== old.name) rmSync(`${this.folder}/${old.name}`, { force: true });
  }

  /** Saves these paths, which a file tool is about to write. */
  async openWrite(id: number, paths: readonly string[]): Promise<void> {
    const { scan, state } = this;
    const found = await this.#save(paths);
    // A command that is running may have changed them since the last scan.
    const changes = found.flatMap(([path, after]) => {
      const before = state.written.has(path) ? state.written.get(path) : scan && stateIn(scan, path);
      const isComparable = before === null || (before && (isFolder(before) || isStoredBlob(before.blob)));
      return state.window && isComparable && !sameState(before, after) ? { path, before, after } : [];
    });
    const at = Date.now();
    if (state.window && changes.length > 0)
      this.add({ kind: "step", step: { from: state.window.at, to: at, command: state.window.command, changes } });
    this.add({ kind: "write", id, at, found });
  }

  async closeWrite(id: number, filter?: ChangeFilter): Promise<void> {
    const write = this.state.writes.get(id);
    if (!write) return;
    const now = new Map(await this.#save(write.found.map(([path]) => path)));
    const seen = write.found
      .map(([path, before]) => ({ path, before, after: now.get(path) ?? null }))
      .filter(({ before, after }) => !sameState(before, after));
    const step = { from: write.at, to: this.state.stoppedAt ?? Date.now(), changes: filter?.(seen) ?? seen };
    this.add({ kind: "step", step, closes: id });
  }

  finish(): void {
    const { root, turns } = this.context;
    turns.finish(
      this.folder,
      this.state.summary((path) => tryOr(true, () => statOf(pathIn(root, path)) !== undefined)),
    );
  }

  close(): void {
    this.#journal.close();
  }

  async #save(paths: readonly string[]): Promise<(readonly [string, FileState | null])[]> {
    const { root, repository } = this.context;
    repository.open();
    const contents = new Map<string, Buffer>();
    const states = await withOwnAccess(TO_READ, async (access) =>
      paths.flatMap((path) => {
        const state = stateAt(pathIn(root, path), access, (content, blob) => contents.set(blob, content));
        // No file tool writes what it can't read.
        return state === UNKNOWN ? [] : [[path, state] as const];
      }),
    );
    for (const [blob, content] of contents) await repository.writeBlob(blob, content);
    return states;
  }
}
