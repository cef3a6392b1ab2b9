import { mkdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { formatBytes } from "../../domain/text/amounts.js";
import type { TreeId } from "../../ports/snapshots.js";
import { Checkout } from "./checkout.js";
import { dependencyFoldersIn } from "./dependencies.js";
import { makeFolder, markTime, obstacleAbove, publish, statOf, textOrEmpty } from "./disk.js";
import { isUnder, literalPattern, native } from "./file-names.js";
import { Furnishing, type Source } from "./furnishing.js";
import type { IgnoreRules } from "./ignore-rules.js";
import { Manifest } from "./manifest.js";
import type { Repository } from "./repository.js";
import { type Limits, type Scan, scanFolder } from "./scanner.js";
import { pathsIn } from "./trees.js";

export const TREE_LIMITS: Limits = { entries: 500_000, fileBytes: 2 ** 29, totalBytes: 2 ** 33, listingMs: 60_000 };

/** A tree must be whole, since a file left out of it would look deleted. */
export function refuseOversized({ oversized: [path] }: Scan): void {
  if (path) throw new Error(`${path} is over ${formatBytes(TREE_LIMITS.fileBytes)}; add it to .gitignore`);
}

interface LeaseRecord {
  readonly bare: boolean;
  /** The ignored paths that we put in the copy. */
  readonly furnished: readonly string[];
}

/**
 * One reusable copy. Only `root` is the teammate's: all that we know about it is kept beside it, out of reach.
 * `lease.json` exists while the copy is ready and in use.
 */
export class CopyFolder {
  readonly root: string;
  readonly #folder: string;
  readonly #repository: Repository;
  readonly #checkout: Checkout;
  readonly #rules: IgnoreRules;
  readonly #project: string | undefined;

  constructor(folder: string, repository: Repository, rules: IgnoreRules, project: string | undefined, name?: string) {
    // Tools name things after the folder: npm writes its name into the lock file.
    this.root = join(folder, "work", name ?? basename(project ?? ""));
    this.#folder = folder;
    this.#repository = repository;
    this.#checkout = new Checkout(repository, this.root, folder);
    this.#rules = rules;
    this.#project = project;
  }

  lease(): LeaseRecord | undefined {
    const text = statOf(this.root) ? textOrEmpty(`${this.#folder}/lease.json`) : "";
    return text ? (JSON.parse(text) as LeaseRecord) : undefined;
  }

  /** Makes the copy hold `tree` and the project's empty folders, and nothing of its last use. */
  async reset(
    base: TreeId,
    tree: TreeId,
    projectSource: () => Promise<Source>,
    emptyFolders: readonly string[],
  ): Promise<LeaseRecord> {
    this.endLease();
    const seed = this.#seed();
    const source = seed ?? (await projectSource());
    const inTree = source.ignored.length > 0 ? await pathsIn(this.#repository, tree) : new Set<string>();
    const furnishing = new Furnishing(this.#repository.programs, source, this.root, inTree);
    await this.#checkout.sweep(furnishing.folders.keys());
    await this.#checkout.write(tree);
    // A file of the tree may lie in a dependency folder, and outranks what was copied there.
    if (await furnishing.place(`${this.#folder}/synced`)) await this.#checkout.write(tree);
    for (const folder of emptyFolders.map((path) => `${this.root}/${path}`)) {
      if (!obstacleAbove(folder) && !statOf(folder)) mkdirSync(native(folder), { recursive: true });
    }
    const furnished = furnishing.paths;
    const rules = [await this.#rules.text(this.#project)];
    rules.push(...furnished.map((path) => `/${literalPattern(path)}`));
    await this.#checkout.handOver(base, tree, `${rules.join("\n")}\n`);
    return this.#record({ bare: !seed && furnishing.folders.size === 0, furnished });
  }

  async capture(include: readonly string[]): Promise<TreeId> {
    const { tracked, untracked } = await this.#checkout.differences(this.#furnished());
    // What was leased stays covered, whatever the teammate does to `.gitignore`.
    const scan = await this.#scan([...tracked, ...untracked], [...include, ...tracked]);
    refuseOversized(scan);
    if (scan.unreadable[0]) throw new Error(`${scan.unreadable[0]} can't be read; change its permissions`);
    return this.#checkout.treeWith(tracked, scan.manifest.entries);
  }

  /** Saves a bare copy's ignored files as its seed, from which each later lease gets them afresh. */
  async keepAsPrepared(): Promise<void> {
    const lease = this.lease();
    if (!lease?.bare) return;
    const { untracked } = await this.#checkout.differences(lease.furnished);
    const [{ ignored }, inTree] = await Promise.all([this.#scan(untracked, []), this.#checkout.files()]);
    const environments = new Set(dependencyFoldersIn(this.root, ignored));
    const paths = [...environments, ...ignored.filter((path) => !isUnder(path, environments))].filter(
      (path) => path.isWellFormed() && !inTree.has(path) && statOf(`${this.root}/${path}`),
    );
    const seed = `${this.#folder}/seed`;
    await this.#repository.programs.remove(statOf(seed) ? [seed] : []);
    for (const path of paths) {
      makeFolder(dirname(`${seed}/${path}`));
      await this.#repository.programs.copy(this.root, [path], dirname(`${seed}/${path}`));
    }
    await markTime(`${this.#folder}/synced`);
    publish(`${this.#folder}/seed.json`, JSON.stringify(paths));
    this.#record({ ...lease, bare: false });
  }

  endLease(): void {
    rmSync(`${this.#folder}/lease.json`, { force: true });
  }

  #record(lease: LeaseRecord): LeaseRecord {
    publish(`${this.#folder}/lease.json`, JSON.stringify(lease));
    return lease;
  }

  #seed(): Source | undefined {
    const text = textOrEmpty(`${this.#folder}/seed.json`);
    if (!text) return undefined;
    return { root: `${this.#folder}/seed`, ignored: JSON.parse(text), whole: true, excluded: [], tooWide: [this.root] };
  }

  #furnished(): readonly string[] {
    const lease = this.lease();
    if (!lease) throw new Error(`${this.root} is gone`);
    return lease.furnished;
  }

  /** What we furnished stays out, whatever the teammate does to `.gitignore`. */
  #scan(only: readonly string[], include: readonly string[]): Promise<Scan> {
    return scanFolder(this.#repository, this.#rules, {
      root: this.root,
      checkout: this.#project,
      previous: new Manifest(),
      only,
      include,
      omit: this.#furnished(),
      limits: TREE_LIMITS,
    });
  }
}
