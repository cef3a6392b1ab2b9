import { realpathSync } from "node:fs";
import { dirname } from "node:path";
import { displayPath, isInside } from "../../../domain/paths.js";
import { SerialQueue } from "../../../domain/serial-queue.js";
import { isFolder } from "../../../domain/undo/change.js";
import { ifPresent } from "../../base/files/file-failures.js";
import { IgnoreRules } from "./ignore-rules.js";
import { Manifest } from "./manifest.js";
import type { Repository, StoreOptions } from "./repository.js";
import { type Scan, type ScanLimits, Scanner } from "./scanner.js";

/** The user's project. Each scan starts from the last one, whichever process made it. */
export class ProjectFiles {
  readonly root: string;
  readonly #rules: IgnoreRules;
  /** The real paths that are never captured. */
  readonly excluded: readonly string[];
  readonly #repository: Repository;
  readonly #queue = new SerialQueue();
  #last: Scan | undefined;
  #savedAt = -Infinity;

  constructor(repository: Repository, root: string, { stateDir, exclude, env }: StoreOptions) {
    this.root = root;
    this.#rules = new IgnoreRules(repository, env);
    const real = [stateDir, ...exclude].map((path) => ifPresent(() => realpathSync(path)) ?? path);
    // A project may itself lie in an excluded folder, as a task's copy lies in the profile.
    this.excluded = real.filter((path) => !isInside(root, path));
    this.#repository = repository;
  }

  isExcluded(path: string): boolean {
    return this.excluded.some((folder) => isInside(path, folder));
  }

  /** The ignored paths as the last scan found them. */
  async ignored(limits: ScanLimits): Promise<readonly string[]> {
    return this.#last?.ignored ?? (await this.scan([], limits)).ignored;
  }

  /** The folders in which the last scan found nothing to cover, and which no tree holds. */
  emptyFolders(): string[] {
    const empty = new Set<string>();
    const entries = this.#last?.manifest.entries ?? [];
    for (const [path, entry] of entries) if (isFolder(entry)) empty.add(path);
    for (const [path] of entries) empty.delete(dirname(path));
    return [...empty];
  }

  /** The stored manifest is only a cache, so a caller that scans often may let it lag by `lagMs`. */
  scan(include: Iterable<string>, limits: ScanLimits, lagMs = 0): Promise<Scan> {
    return this.#queue.run(async () => {
      const { root } = this;
      const file = this.#repository.projectManifest;
      const mayLag = Math.abs(Date.now() - this.#savedAt) < lagMs;
      const cached = mayLag || this.#last?.manifest.isAt(file) ? this.#last?.manifest : undefined;
      const previous = cached ?? Manifest.load(file) ?? new Manifest();
      const omit = this.excluded.filter((path) => isInside(path, root)).map((path) => displayPath(path, root));
      const allowed = omit.length === 0 ? include : [...include].filter((path) => !this.isExcluded(`${root}/${path}`));
      const request = { root, checkout: root, previous, include: allowed, omit, limits };
      const scan = await new Scanner(this.#repository, this.#rules, request).scan();
      if (!mayLag) {
        if (scan.manifest !== previous) scan.manifest.save(file);
        this.#savedAt = Date.now();
      }
      this.#last = scan;
      return scan;
    });
  }
}
