import { constants, copyFileSync, mkdirSync, symlinkSync, utimesSync } from "node:fs";
import { dirname } from "node:path";
import { isInside } from "../../domain/paths.js";
import { DependencyCopier, dependencyFoldersIn } from "./dependencies.js";
import { markTime, statOf } from "./disk.js";
import { isUnder } from "./file-names.js";
import type { Programs } from "./programs.js";

const SMALL = { bytes: 2 ** 20, files: 500 };
/** Stale build products could make a check pass or fail by themselves. */
const BUILD_PRODUCT = /(\.(o|obj|d|pyc|class|log|tmp|swp|pid|tsbuildinfo)|\.eslintcache|\.DS_Store)$/;

/** Where a copy's ignored files come from. */
export interface Source {
  readonly root: string;
  readonly ignored: readonly string[];
  /** True for what a setup command made, all of which is needed. Of a project, only some ignored paths are. */
  readonly whole: boolean;
  /** Absolute paths that stay behind. */
  readonly excluded: readonly string[];
  /** Folders too wide for a link to bring in, such as the home folder. */
  readonly tooWide: readonly string[];
}

/** The ignored things that make a copy usable: dependency folders, and small files such as `.env`. */
export class Furnishing {
  /** From a relative path to the folder that it is copied from. */
  readonly folders = new Map<string, string>();
  readonly files: readonly string[];
  readonly #from: string;
  readonly #to: string;
  readonly #copier: DependencyCopier;

  constructor(programs: Programs, source: Source, root: string, tree: ReadonlySet<string>) {
    const { root: from, whole, excluded, tooWide } = source;
    const touchesExcluded = (path: string) => excluded.some((one) => isInside(one, path) || isInside(path, one));
    const isOffLimits = (folder: string) => touchesExcluded(folder) || tooWide.some((one) => isInside(one, folder));
    this.#copier = new DependencyCopier(programs, { from, to: root, isOffLimits });
    this.#from = from;
    this.#to = root;

    const free = (path: string) => path.isWellFormed() && !isUnder(path, tree) && !touchesExcluded(`${from}/${path}`);
    const ignored = source.ignored.filter(free);
    for (const path of whole ? ignored : dependencyFoldersIn(from, ignored).filter(free)) {
      const original = this.#copier.originalOf(`${from}/${path}`);
      if (original !== undefined) this.folders.set(path, original);
    }
    const files = ignored.filter((path) => {
      const stats = isUnder(path, this.folders) ? undefined : statOf(`${from}/${path}`);
      if (!stats || !(stats.isFile() || stats.isSymbolicLink())) return false;
      if (whole) return true;
      const leadsToFolder = stats.isSymbolicLink() && statOf(`${from}/${path}/`)?.isDirectory();
      return stats.size <= SMALL.bytes && !BUILD_PRODUCT.test(path) && !leadsToFolder;
    });
    const depth = (path: string) => path.split("/").length;
    this.files = whole ? files : files.sort((one, other) => depth(one) - depth(other)).slice(0, SMALL.files);
  }

  get paths(): string[] {
    return [...this.folders.keys(), ...this.files];
  }

  /**
   * The copy must hold nothing but its tree's files and these folders. `marker` dates the folders' last sync. True if
   * anything in them was copied.
   */
  async place(marker: string): Promise<boolean> {
    for (const path of this.files) this.#placeFile(path);
    const copied = await this.#copier.sync(this.folders, marker);
    if (copied) await markTime(marker);
    return copied;
  }

  #placeFile(path: string): void {
    const [original, copy] = [`${this.#from}/${path}`, `${this.#to}/${path}`];
    const stats = statOf(original);
    mkdirSync(dirname(copy), { recursive: true });
    if (stats?.isSymbolicLink()) {
      symlinkSync(this.#copier.retarget({ original: this.#from, copy: this.#to }, `/${path}`), copy);
    } else if (stats?.isFile()) {
      copyFileSync(original, copy, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
      utimesSync(copy, stats.atime, stats.mtime);
    }
  }
}
