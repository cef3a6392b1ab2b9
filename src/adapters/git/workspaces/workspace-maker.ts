import { chmodSync, renameSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Lease } from "../../../ports/snapshots.js";
import { makePrivateFolderSync } from "../../base/files/private-files.js";
import { markTime, statOf, uniqueName } from "../snapshots/disk.js";
import { pathsIn } from "../snapshots/trees.js";
import { laySubmodule } from "./kept-submodules.js";
import { layTree } from "./lay-tree.js";
import type { FirstLeaseRecord, LeaseRecord } from "./lease-record.js";
import { Mirror } from "./mirror.js";
import { isOverlay, type Mount, type MountKind, type MountPlan } from "./mounts.js";
import { lastFolders, linkNeighbours, repointDependencies, worksElsewhere } from "./moved-copy.js";
import { checkOutBase } from "./private-git.js";
import { type Replica, replicate } from "./replica.js";
import type { Site } from "./site.js";
import { excludedIn, type Source } from "./source.js";
import { submodulesIn } from "./submodules.js";
import type { TeamContext } from "./team-context.js";

/** Fills a claimed folder for one lease: as an overlay, as a mounted copy, or as a copy at a path of its own. */
export class WorkspaceMaker {
  readonly #project: string | undefined;
  /** Holds a copy, under stand-ins for the folders above the project. */
  readonly #top: string;
  readonly #copy: string;

  constructor(
    private readonly team: TeamContext,
    private readonly folder: string,
    private readonly lease: Lease,
    private readonly mount: (plan: MountPlan) => Promise<Mount>,
  ) {
    this.#project = team.machine.project?.root;
    this.#top = `${folder}/place`;
    this.#copy = join(this.#top, this.#project ? lastFolders(this.#project) : (lease.name ?? "project"));
  }

  rootFor(kind: MountKind | undefined): string {
    return (kind && this.#project) ?? this.#copy;
  }

  filesOf(record: LeaseRecord | FirstLeaseRecord): string {
    if ("files" in record) return record.files;
    return join(this.folder, "work", this.lease.name ?? basename(this.#project ?? ""));
  }

  rootOf(record: LeaseRecord | FirstLeaseRecord): string {
    return ("files" in record ? record.mount?.at : undefined) ?? this.filesOf(record);
  }

  async make(kind: MountKind | undefined): Promise<LeaseRecord> {
    const { team, lease } = this;
    const { repository } = team.machine;
    const source = await team.source(lease.base);
    const replica = await (isOverlay(kind) ? team.frozen(source) : this.#replicate(source, kind));
    const mount = kind && this.#planMount(kind, source, replica);
    const moved = team.leftovers.submodulesOf(lease.carry ?? []);
    const base = await team.baseCommits.of(replica, lease.base, lease.isHidden ?? (() => false), moved);
    const view = mount && (await this.mount(mount)).view;
    const site: Site = { root: this.rootFor(kind), hostPath: (view?.root ?? "") + this.rootFor(kind), view };

    const carried = await team.leftovers.carry(lease.carry ?? [], site.hostPath);
    for (const submodule of moved) await laySubmodule(site.hostPath, submodule);
    const laid = await layTree(repository, site.hostPath, { ...lease, from: replica.tree, again: carried.sources });
    checkOutBase(site.hostPath, base, team.baseCommits.objects, await this.#ignoreRules());
    const submodules = statOf(`${site.hostPath}/.gitmodules`) && (await submodulesIn(repository, site.hostPath));
    return {
      files: replica.root,
      mount,
      readable: mount ? [team.shared] : [team.shared, this.#top, ...replica.allObjects],
      tree: lease.tree,
      readyAt: await this.#markReady(),
      ignored: [...replica.ignored, ...excludedIn(source)],
      written: laid.written,
      cleared: [...carried.gone, ...laid.removed],
      submodules: submodules ?? {},
    };
  }

  async resume(record: LeaseRecord | FirstLeaseRecord): Promise<LeaseRecord> {
    if (!("files" in record)) return this.#adopt(record);
    if (record.mount) await this.mount(record.mount);
    return record;
  }

  /** An earlier release's copy has no listing, so all its files count as touched. Its repository used the store's objects. */
  async #adopt(record: FirstLeaseRecord): Promise<LeaseRecord> {
    const { team, lease } = this;
    const files = this.filesOf(record);
    const ignored = record.furnished;
    const replica = { root: files, tree: lease.tree, ignored, oversized: [], objects: undefined, allObjects: [] };
    const base = await team.baseCommits.of(replica, lease.base, lease.isHidden ?? (() => false));
    checkOutBase(files, base, team.baseCommits.objects, await this.#ignoreRules());
    return {
      files,
      readable: [team.shared],
      tree: lease.tree,
      readyAt: statOf(`${this.folder}/checked-out`)?.ctimeMs ?? 0,
      ignored,
      written: [...(await pathsIn(team.machine.repository, lease.tree))],
      cleared: [],
      submodules: {},
    };
  }

  async #replicate(source: Source, kind: MountKind | undefined): Promise<Replica> {
    const { team } = this;
    const mirror = new Mirror(team.machine.repository.runner, this.folder, this.#copy);
    if (kind) return replicate(source, mirror, { seenAt: (objects) => team.lentAt(objects), canUse: () => true });
    const replica = await replicate(source, mirror, { seenAt: (objects) => objects, canUse: worksElsewhere });
    if (this.#project) {
      linkNeighbours(this.#project, this.#copy, this.#top);
      repointDependencies(this.#project, replica, mirror.listing());
    }
    return replica;
  }

  #planMount(kind: MountKind, source: Source, replica: Replica): MountPlan {
    if (isOverlay(kind)) this.#renewUpperFolder(replica);
    return {
      folder: this.folder,
      kind,
      files: replica.root,
      at: source.root,
      lent: replica.allObjects.map((from) => ({ from, to: this.team.lentAt(from) })),
      shown: replica.oversized,
      // The profile may lie in the project, and commands need parts of it.
      passed: excludedIn(source).filter((path) => statOf(`${source.root}/${path}`)),
    };
  }

  /** What an earlier lease wrote is moved aside at once, and removed meanwhile. */
  #renewUpperFolder({ root }: Replica): void {
    const [upper, old] = [`${this.folder}/upper`, `${this.folder}/old-${uniqueName()}`];
    if (statOf(upper)) {
      renameSync(upper, old);
      void this.team.machine.repository.runner.removeInBackground([old]);
    }
    makePrivateFolderSync(upper);
    chmodSync(upper, statSync(root).mode | 0o700);
  }

  #ignoreRules(): Promise<string> | string {
    return this.lease.ignoreRules ?? this.team.machine.rules.text(this.#project);
  }

  async #markReady(): Promise<number> {
    await markTime(`${this.folder}/ready`);
    return statSync(`${this.folder}/ready`).ctimeMs;
  }
}
