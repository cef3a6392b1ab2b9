import { displayPath, parentsOf } from "../../domain/paths.js";
import type { Change } from "../../domain/undo/change.js";
import type { Result } from "../../ports/result.js";
import type { FileChange, Lease, SnapshotStore, TreeId } from "../../ports/snapshots.js";
import { asResult } from "../base/files/file-failures.js";
import { moveSubmodules } from "./branches/move-submodules.js";
import { pruneIfDue } from "./prune.js";
import { applyChanges } from "./snapshots/apply-tree.js";
import { packTree, unpackTree } from "./snapshots/bundles.js";
import { editTree } from "./snapshots/edit-tree.js";
import { IgnoreRules } from "./snapshots/ignore-rules.js";
import { mergeTrees } from "./snapshots/merge.js";
import { isObjectId } from "./snapshots/object-ids.js";
import { ProjectFiles } from "./snapshots/project-files.js";
import { Repository, type StoreOptions } from "./snapshots/repository.js";
import { removeIfEmpty } from "./snapshots/rewrite.js";
import { diffTrees, patchBetween, pathsIn } from "./snapshots/trees.js";
import { TeamFolders } from "./workspaces/team-folders.js";
import { Workspaces } from "./workspaces/workspaces.js";

export function createSnapshotStore(options: StoreOptions): SnapshotStore {
  return new GitSnapshotStore(options);
}

class GitSnapshotStore implements SnapshotStore {
  readonly #options: StoreOptions;
  readonly #repository: Repository;
  readonly #rules: IgnoreRules;
  readonly #teams: TeamFolders;
  readonly #files: ProjectFiles | undefined;
  readonly #workspaces: Workspaces;
  #lastDiff: { readonly between: string; readonly changes: readonly Change[] } | undefined;

  constructor(options: StoreOptions) {
    this.#options = options;
    this.#repository = new Repository(options);
    this.#rules = new IgnoreRules(this.#repository, options.env, options.reach);
    this.#teams = new TeamFolders(options.stateDir);
    this.#files = options.project ? new ProjectFiles(this.#repository, options.project, options) : undefined;
    this.#workspaces = new Workspaces(options, this.#repository, this.#rules, this.#files);
  }

  capture(include: readonly string[]) {
    return this.#withRepository("take a snapshot of the project", [], async () => {
      const project = this.#project();
      return project.treeOf(await project.scan(include));
    });
  }

  changes(from: TreeId, to: TreeId) {
    return this.#withRepository("compare snapshots", [from, to], async () =>
      (await this.#diff(from, to)).map(describe),
    );
  }

  patch(from: TreeId, to: TreeId) {
    return this.#withRepository("make a patch", [from, to], () => patchBetween(this.#repository, from, to));
  }

  without(tree: TreeId, isLeftOut: (path: string) => boolean) {
    return this.#withRepository("leave files out of a snapshot", [tree], async () => {
      const paths = [...(await pathsIn(this.#repository, tree))].filter(isLeftOut);
      const removals = paths.map((path) => ({ path, before: null, after: null }));
      return paths.length > 0 ? editTree(this.#repository, tree, removals) : tree;
    });
  }

  merge(base: TreeId, ours: TreeId, theirs: TreeId) {
    return this.#withRepository("merge", [base, ours, theirs], () => mergeTrees(this.#repository, base, ours, theirs));
  }

  apply(from: TreeId, to: TreeId) {
    return this.#withRepository("write the changes to the project", [from, to], async () => {
      const project = this.#project();
      const relative = await this.#diff(from, to);
      const changes = relative.map((change) => ({ ...change, path: `${project.root}/${change.path}` }));
      const forbidden = changes.find(({ path }) => project.isExcluded(path));
      if (forbidden) throw new Error(`${forbidden.path} belongs to indusagi itself`);
      const blocked = await applyChanges(this.#repository, changes);
      if (blocked.length > 0) return { blockedBy: blocked.map(({ path }) => displayPath(path, project.root)) };
      const emptied = relative.flatMap(({ path, after }) => (after ? [] : parentsOf(path)));
      for (const folder of [...new Set(emptied)].sort().reverse()) removeIfEmpty(`${project.root}/${folder}`);
      return { blockedBy: [] };
    });
  }

  moveSubmodules(team: string, keys: readonly string[]) {
    return this.#withRepository("move the submodules to the commits whose files have landed", [], () => {
      const options = { ...this.#options, project: this.#project().root };
      return moveSubmodules(this.#repository.runner, options, this.#workspaces.submodulesOf(team, keys));
    });
  }

  ignoreRules() {
    return this.#withRepository("read the ignore rules", [], () => this.#rules.text(this.#options.project));
  }

  lease(lease: Lease) {
    const { team, base, tree } = lease;
    return this.#withRepository("make a copy of the project", [base, tree], async () => {
      for (const id of new Set([base, tree])) this.#teams.retain(team, id);
      return this.#workspaces.lease(lease);
    });
  }

  isLeased(team: string, key: string) {
    return asResult("find a copy of the project", async () => this.#workspaces.isLeased(team, key));
  }

  suspend(team: string): Promise<void> {
    return this.#workspaces.suspend(team);
  }

  retain(team: string, tree: TreeId) {
    return this.#withRepository("keep a snapshot", [tree], async () => {
      if (!(await this.#repository.has(tree))) throw this.#repository.missing();
      this.#teams.retain(team, tree);
    });
  }

  async discard(team: string): Promise<void> {
    await this.#withRepository("remove the copies", [], async () => {
      await this.#workspaces.discard(team);
      await pruneIfDue(this.#repository, this.#options.stateDir);
    });
  }

  async has(tree: TreeId): Promise<boolean> {
    const found = await this.#withRepository("find a snapshot", [tree], () => this.#repository.has(tree));
    return found.ok && found.value;
  }

  pack(tree: TreeId, known: TreeId | undefined, maxBytes: number) {
    const trees = known === undefined ? [tree] : [tree, known];
    return this.#withRepository("send the project's files", trees, () =>
      packTree(this.#repository, tree, known, maxBytes),
    );
  }

  unpack(bundle: Uint8Array, tree: TreeId) {
    return this.#withRepository("take in a bundle", [tree], () => unpackTree(this.#repository, bundle, tree));
  }

  /**
   * Opens the repository for `act`. Tree ids are untrusted, so each is checked before it reaches a command or a path.
   */
  #withRepository<T>(goal: string, trees: readonly TreeId[], act: () => Promise<T>): Promise<Result<T>> {
    return asResult(goal, () => {
      const malformed = trees.find((tree) => !isObjectId(tree));
      if (malformed !== undefined) throw new Error(`${JSON.stringify(malformed)} is not the id of a snapshot`);
      this.#repository.open();
      return act();
    });
  }

  #project(): ProjectFiles {
    if (!this.#files) throw new Error("there is no project on this machine");
    return this.#files;
  }

  /** The last diff is cached, since a merge into the project lists its changes and then applies them. */
  async #diff(from: TreeId, to: TreeId): Promise<readonly Change[]> {
    const between = from + to;
    if (this.#lastDiff?.between === between) return this.#lastDiff.changes;
    const changes = await diffTrees(this.#repository, from, to);
    this.#lastDiff = { between, changes };
    return changes;
  }
}

function describe({ path, before, after }: Change): FileChange {
  if (!before) return { path, change: "added" };
  return { path, change: after ? "modified" : "deleted" };
}
