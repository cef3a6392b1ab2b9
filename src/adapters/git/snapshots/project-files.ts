import { displayPath, isInside } from "../../../domain/paths.js";
import { SerialQueue } from "../../../domain/serial-queue.js";
import { isFolder } from "../../../domain/undo/change.js";
import type { TreeId } from "../../../ports/snapshots.js";
import { statOf } from "./disk.js";
import { IgnoreRules } from "./ignore-rules.js";
import { Manifest } from "./manifest.js";
import { excludedFrom, type Repository, type StoreOptions } from "./repository.js";
import { scan } from "./scanner.js";
import { TreeScope } from "./tree-scope.js";
import { writeTree } from "./trees.js";

/** A team scans the project for every merge, and the stored manifest is only a cache, so it may lag by this much. */
const MANIFEST_LAG_MS = 60_000;

/** The files of the user's project that git doesn't ignore. Each scan starts from the last one, whichever process made it. */
export class ProjectFiles {
  readonly root: string;
  readonly #rules: IgnoreRules;
  /** The real paths that are never captured. */
  readonly excluded: readonly string[];
  readonly reach: StoreOptions["reach"];
  readonly #repository: Repository;
  readonly #queue = new SerialQueue();
  readonly #trees = new WeakMap<Manifest, TreeId>();
  #last: { readonly manifest: Manifest; readonly ignored: readonly string[] } | undefined;
  #savedAt = -Infinity;

  constructor(repository: Repository, root: string, options: StoreOptions) {
    this.root = root;
    this.#rules = new IgnoreRules(repository, options.env, options.reach);
    this.reach = options.reach;
    this.excluded = excludedFrom(root, options);
    this.#repository = repository;
  }

  isExcluded(path: string): boolean {
    return this.excluded.some((folder) => isInside(path, folder));
  }

  treeOf(manifest: Manifest): TreeId {
    const known = this.#trees.get(manifest);
    const tree = known && this.#repository.refresh(known) ? known : writeTree(this.#repository, manifest.entries);
    this.#trees.set(manifest, tree);
    return tree;
  }

  /** Runs `copy`, which is given the topmost ignored paths. `tree` holds the files that stood still meanwhile. */
  async whileCopying(copy: (ignored: readonly string[]) => Promise<void>) {
    const before = await this.scan([]);
    await copy(this.#last?.ignored ?? []);
    const after = await this.scan([]);
    if (after === before) return { tree: this.treeOf(after), unsettled: [] };
    const movedIn = (one: Manifest, other: Manifest) =>
      [...one.entries].flatMap(([path, entry]) => (isFolder(entry) || other.entries.get(path) === entry ? [] : path));
    const unsettled = new Set([...movedIn(before, after), ...movedIn(after, before)]);
    const settled = new Map([...after.entries].filter(([path]) => !unsettled.has(path)));
    return { tree: writeTree(this.#repository, settled), unsettled: [...unsettled] };
  }

  scan(include: readonly string[]): Promise<Manifest> {
    return this.#queue.run(async () => {
      const { root } = this;
      if (!statOf(root)?.isDirectory()) throw new Error(`${root} is no longer a folder`);
      const { treeManifest, undoManifest } = this.#repository;
      const mayLag = Math.abs(Date.now() - this.#savedAt) < MANIFEST_LAG_MS;
      const cached = mayLag || this.#last?.manifest.isAt(treeManifest) ? this.#last?.manifest : undefined;
      const previous = cached ?? Manifest.load(treeManifest) ?? Manifest.load(undoManifest) ?? new Manifest();
      const omit = this.excluded.filter((path) => isInside(path, root)).map((path) => displayPath(path, root));
      const allowed = include.filter((path) => !this.isExcluded(`${root}/${path}`));
      const request = { root, checkout: root, previous, include: allowed, omit };
      const scope = new TreeScope(this.#repository, this.#rules, request);
      const { manifest } = await scan(root, previous, scope);
      if (!mayLag) {
        if (!manifest.isAt(treeManifest)) manifest.save(treeManifest);
        this.#savedAt = Date.now();
      }
      this.#last = { manifest, ignored: [...scope.ignored] };
      return manifest;
    });
  }
}
