import { tryOr } from "../../base/files/file-failures.js";
import { statOf } from "../snapshots/disk.js";
import type { UndoContext } from "./context.js";
import { inodeOf, isFileOf, sizeOf } from "./kept-files.js";

/** Absolute paths and their blobs, largest first. */
type Files = ReadonlyMap<string, string>;

/** A file that a server keeps changing is copied before each command, so a turn has a limit of its own. */
const COPIES_IN_A_TURN = 4;

/** Covers, for one turn, the files that its scans left out. The large ones are copied whole, as far as they fit. */
export class LargeFiles {
  /** Those that a command could destroy for good. */
  unsaved: Files = new Map();
  /** The blobs that the turn's commands made. Undo goes back to before those, and so needs no copy. */
  readonly #made = new Set<string>();
  #seen = new Set<string>();
  #copiedBytes = 0;

  constructor(private readonly context: UndoContext) {}

  /** Takes in what a scan left out. `isTurnsWork` says whether the changes since the last scan were. */
  scanned(files: Files, isTurnsWork: boolean): void {
    const unsavedInodes = new Set(Array.from(this.unsaved.values(), inodeOf));
    for (const [path, blob] of isTurnsWork ? files : []) {
      const wasUnsaved = this.unsaved.has(path) || unsavedInodes.has(inodeOf(blob));
      if (!wasUnsaved && !this.#seen.has(blob)) this.#made.add(blob);
    }
    this.#seen = new Set(files.values());
    this.unsaved = new Map([...files].filter(([, blob]) => !this.#made.has(blob)));
  }

  /** Copies the smallest first. A copy serves later turns too, until its file changes. */
  save(): void {
    const { kept, limits } = this.context;
    const unsaved = new Map(this.unsaved);
    let allowed = limits.largeBytes;
    for (const [path, blob] of [...unsaved].reverse()) {
      const size = sizeOf(blob);
      if (size <= limits.fileBytes || size > allowed || !(kept.has(blob) || this.#copy(path, blob))) continue;
      allowed -= size;
      unsaved.delete(path);
    }
    this.unsaved = unsaved;
  }

  #copy(path: string, blob: string): boolean {
    const { kept, limits } = this.context;
    const stats = tryOr(undefined, () => statOf(path));
    const allowed = Math.min(limits.largeBytes * COPIES_IN_A_TURN - this.#copiedBytes, kept.room() / 2);
    if (!stats || !isFileOf(blob, stats) || stats.size > allowed) return false;
    this.#copiedBytes += stats.size;
    return kept.copy(blob, path, stats) && kept.has(blob);
  }
}
