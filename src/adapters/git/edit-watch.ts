import { dirname, resolve } from "node:path";
import { statOf } from "./disk.js";

/** Glances at the project may take this long, plus this share of the turn's time. */
const GLANCES = { ms: 5, share: 0.01, msPerFile: 0.015 };

/** The paths of the last snapshot, if there is one. */
type Known = ReadonlyMap<string, unknown> | undefined;

/** Tells, at less than a snapshot's cost, whether the user edited the project between a turn's commands. */
export class EditWatch {
  readonly #root: string;
  readonly #began = performance.now();
  /** When each path was last changed by a file tool. */
  readonly #written = new Map<string, number | undefined>();
  #lastCommandEnd = 0;
  /** What was gone when the last command ended, if there was time to look. */
  #missing: ReadonlySet<string> | undefined;
  #glancedMs = 0;

  constructor(root: string) {
    this.#root = root;
  }

  toolWrote(path: string): void {
    for (const touched of [path, dirname(path)]) this.#written.set(touched, this.#changedAt(touched));
  }

  /** Returns the known paths that are now gone, if there was time to look. */
  commandEnded(at: number, known: Known): string[] | undefined {
    const missing = this.#glance(known)?.filter((path) => this.#changedAt(path) === undefined);
    this.#lastCommandEnd = at;
    this.#missing = missing && new Set(missing);
    return missing;
  }

  userMayHaveEdited(known: Known): boolean {
    const paths = this.#glance(known);
    return paths !== undefined && [".", ...paths].some((path) => this.#changedUnexplained(path));
  }

  #changedUnexplained(path: string): boolean {
    const changedAt = this.#changedAt(path);
    if (this.#written.has(path) && this.#written.get(path) === changedAt) return false;
    return changedAt === undefined ? this.#missing?.has(path) === false : changedAt > this.#lastCommandEnd;
  }

  /** The known paths, if there is time to look at them all. */
  #glance(known: Known): string[] | undefined {
    const total = this.#glancedMs + (known?.size ?? 0) * GLANCES.msPerFile;
    if (!known || total > GLANCES.ms + (performance.now() - this.#began) * GLANCES.share) return undefined;
    this.#glancedMs = total;
    return [...known.keys()];
  }

  #changedAt(path: string): number | undefined {
    return statOf(resolve(this.#root, path))?.ctimeMs;
  }
}
