import { dirname } from "node:path";
import type { TreeId } from "../../../ports/snapshots.js";
import { makePrivateFolderSync } from "../../base/files/private-files.js";
import { childPaths, uniqueName } from "../snapshots/disk.js";
import type { IgnoreRules } from "../snapshots/ignore-rules.js";
import { keyFor } from "../snapshots/object-ids.js";
import type { ProjectFiles } from "../snapshots/project-files.js";
import type { Repository } from "../snapshots/repository.js";
import { BaseCommits } from "./base-commits.js";
import { readLease } from "./lease-record.js";
import { LeftoverStore } from "./leftovers.js";
import { Mirror } from "./mirror.js";
import type { Mounter } from "./mounts.js";
import { bytesAt, type Replica, replicate } from "./replica.js";
import type { Source } from "./source.js";
import type { SpareCopies } from "./spare-copies.js";
import { treeSource } from "./tree-source.js";

/** What all the teams of one store share. */
export interface Machine {
  readonly repository: Repository;
  readonly rules: IgnoreRules;
  readonly mounter: Mounter;
  /** Absent on a worker. */
  readonly project: ProjectFiles | undefined;
  readonly spares: SpareCopies | undefined;
  readonly leftoversFolder: string;
}

/** What one team's workspaces share: a frozen copy of the project, git's objects, and what each hands on to the next. */
export class TeamContext {
  /** The one folder of ours that teammates may read. */
  readonly shared: string;
  readonly baseCommits: BaseCommits;
  readonly leftovers: LeftoverStore;
  readonly #mirrors = new Map<string, Mirror>();
  #frozen: Promise<Replica> | undefined;
  #checkout: Promise<Source> | undefined;

  /** `folder` is the team's, as a real path. */
  constructor(
    readonly machine: Machine,
    team: string,
    private readonly folder: string,
  ) {
    const { repository, leftoversFolder } = machine;
    this.shared = `${folder}/shared`;
    this.baseCommits = new BaseCommits(repository, `${this.shared}/objects`);
    this.leftovers = new LeftoverStore(repository.runner, team, leftoversFolder, `${folder}/carried`);
  }

  /** Keeps the frozen copy for the next team. Returns the spares that must now go. */
  async spareFrozenCopy(): Promise<string[]> {
    const replica = await this.#frozen?.catch(() => undefined);
    if (!replica) return [];
    const bytes = bytesAt(this.frozenMirror(replica.root).listing(), ".");
    return this.machine.spares?.keep(dirname(replica.root), bytes) ?? [];
  }

  source(tree: TreeId): Promise<Source> {
    const { project, repository } = this.machine;
    if (project) return Promise.resolve(project);
    this.#checkout ??= treeSource(repository, `${this.folder}/checkout`, tree).catch((thrown) => {
      this.#checkout = undefined;
      throw thrown;
    });
    return this.#checkout;
  }

  /** The lower folder of overlays. It is brought up to date once, and must not change while any is mounted. */
  frozen(source: Source): Promise<Replica> {
    this.#frozen ??= this.#freeze(source).catch((thrown) => {
      this.#frozen = undefined;
      throw thrown;
    });
    return this.#frozen;
  }

  frozenMirror(files: string): Mirror {
    const mirror = this.#mirrors.get(files) ?? new Mirror(this.machine.repository.runner, dirname(files), files);
    this.#mirrors.set(files, mirror);
    return mirror;
  }

  /** Where a mounted workspace sees one of the user's object folders, which it may itself be covering. */
  lentAt(objects: string): string {
    const path = `${this.shared}/history/${keyFor(objects)}`;
    makePrivateFolderSync(path);
    return path;
  }

  /** An earlier frozen copy is reused, unless an unreleased lease still builds on it. */
  async #freeze(source: Source): Promise<Replica> {
    const inUse = childPaths(this.folder).flatMap((folder) => {
      const record = readLease(folder);
      return record && "files" in record ? dirname(record.files) : [];
    });
    const earlier = childPaths(`${this.folder}/frozen`).find((folder) => !inUse.includes(folder));
    const folder = earlier ?? `${this.folder}/frozen/${uniqueName()}`;
    if (!earlier) this.machine.spares?.take(folder);
    const options = { seenAt: (objects: string) => this.lentAt(objects), canUse: () => true };
    return replicate(source, this.frozenMirror(`${folder}/files`), options);
  }
}
