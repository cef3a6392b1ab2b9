import { rmSync, statSync } from "node:fs";
import type { SerialQueue } from "../../../domain/serial-queue.js";
import type { Lease, Leftovers, WorkingCopy } from "../../../ports/snapshots.js";
import { asResult } from "../../base/files/file-failures.js";
import { markTime, statOf } from "../snapshots/disk.js";
import { diffTrees } from "../snapshots/trees.js";
import { type Capture, capture } from "./capture.js";
import { endLease, type LeaseRecord, readLease, writeLease } from "./lease-record.js";
import { Mirror } from "./mirror.js";
import { isOverlay, type Mount, type MountKind, type MountPlan } from "./mounts.js";
import type { Site } from "./site.js";
import type { TeamContext } from "./team-context.js";
import { holderOf } from "./team-folders.js";
import { touchedInCopy, touchedInOverlay } from "./touched-files.js";
import { WorkspaceMaker } from "./workspace-maker.js";

interface Ready {
  readonly record: LeaseRecord;
  readonly site: Site;
  /** Names the folder that was mounted. Absent if none was. */
  readonly mounted?: string | undefined;
}

/** One lease of a workspace, from its claim to its release. */
export class Workspace {
  #ready: Promise<Ready> | undefined;
  #mount: Mount | undefined;
  #isClosed = false;
  #include: readonly string[] = [];
  #lastCapture: Capture | undefined;

  /** Heavy work waits in `queue`. */
  constructor(
    private readonly team: TeamContext,
    private readonly folder: string,
    private readonly lease: Lease,
    private readonly queue: SerialQueue,
  ) {}

  /** Finds the workspace as an earlier lease left it, or else makes it. */
  async open(): Promise<WorkingCopy> {
    const { team, folder, lease } = this;
    const maker = new WorkspaceMaker(team, folder, lease, (plan) => this.#mountAs(plan));
    const stored = readLease(folder);
    const earlier = stored && statOf(maker.filesOf(stored)) ? stored : undefined;
    const kind = earlier ? undefined : await this.#mountKind();
    const root = earlier ? maker.rootOf(earlier) : maker.rootFor(kind);
    this.#ready = this.queue.run(async () => {
      if (!earlier) endLease(folder);
      const record = await (earlier ? maker.resume(earlier) : maker.make(kind));
      writeLease(folder, record);
      const view = this.#mount?.view;
      const hostPath = (view?.root ?? "") + root;
      return { record, site: { root, hostPath, view }, mounted: view && identityOf(hostPath) };
    });
    const isReady = this.#ready.catch((thrown) => this.#fail(thrown, earlier !== undefined));
    if (lease.inBackground) isReady.catch(() => {});
    else await isReady;
    return {
      root,
      resumed: earlier !== undefined,
      ready: () =>
        this.#when("make a copy of the project", async ({ record: { readable, mount }, site: { view } }) => ({
          readable,
          view,
          refusesFolderRenames: mount?.kind === "overlay",
        })),
      setUp: (run) => this.#when("set up a copy of the project", (ready) => this.#setUp(ready, run, !earlier)),
      capture: (include) =>
        this.#when(`take a snapshot of ${root}`, async (ready) => {
          this.#include = include;
          this.#lastCapture = await this.queue.run(() => this.#capture(ready));
          return this.#lastCapture.tree;
        }),
      keepLeftovers: () => this.#when("keep the ignored files", (ready) => this.queue.run(() => this.#keep(ready))),
      release: async () => {
        if (this.#isClosed) return;
        await this.close();
        endLease(folder);
        rmSync(holderOf(folder), { force: true });
      },
    };
  }

  /** Unmounts it, and keeps the lease. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#ready?.catch(() => {});
    await this.#mount?.close();
  }

  async #mountKind(): Promise<MountKind | undefined> {
    const { project, mounter } = this.team.machine;
    const best = this.lease.mayMount && project ? await mounter.kind() : undefined;
    return best === "overlay" && this.lease.renamesFolders ? "bind" : best;
  }

  async #mountAs(plan: MountPlan): Promise<Mount> {
    this.#mount = await this.team.machine.mounter.mount(plan);
    return this.#mount;
  }

  /** Gives up the claim, unless the workspace holds work or its lease has been handed out, to be released as usual. */
  async #fail(thrown: unknown, holdsWork: boolean): Promise<never> {
    await this.#mount?.close();
    if (!holdsWork && !this.lease.inBackground) rmSync(holderOf(this.folder), { force: true });
    throw thrown;
  }

  #when<T>(goal: string, act: (ready: Ready) => Promise<T>) {
    return asResult(goal, async () => {
      const ready = await this.#ready;
      if (this.#isClosed || !ready) throw new Error("it has been released");
      // A mount follows its folder, so after a move or a deletion the path would lead to the user's own files.
      if (ready.mounted && identityOf(ready.site.hostPath) !== ready.mounted)
        throw new Error(`${ready.site.root} is no longer a folder, or was replaced`);
      return act(ready);
    });
  }

  /** Records when `run` ran, and what it removed from a new workspace. */
  async #setUp<T>(ready: Ready, run: () => Promise<T>, isNew: boolean): Promise<T> {
    const from = await this.#markTime();
    const result = await run();
    const setups = [...(ready.record.setups ?? []), { from, to: await this.#markTime() }];
    const removed = isNew ? (await this.queue.run(() => this.#compare(ready))).touched.gone : [];
    const record = { ...ready.record, setups, cleared: [...ready.record.cleared, ...removed] };
    writeLease(this.folder, record);
    this.#ready = Promise.resolve({ ...ready, record });
    return result;
  }

  async #markTime(): Promise<number> {
    const marker = `${this.folder}/setup`;
    await markTime(marker);
    return statSync(marker).ctimeMs;
  }

  /** Compares the workspace with the replica that it began as. */
  async #compare({ record, site }: Ready) {
    const { team, folder } = this;
    if (!statOf(site.hostPath)?.isDirectory()) throw new Error("it is gone");
    const mounted = record.mount ? [...record.mount.shown, ...record.mount.passed] : [];
    if (isOverlay(record.mount?.kind)) {
      const replica = team.frozenMirror(record.files).listing();
      return { replica, touched: await touchedInOverlay(`${folder}/upper`, site.hostPath, replica, mounted) };
    }
    const replica = new Mirror(team.machine.repository.runner, folder, record.files).listing();
    return { replica, touched: await touchedInCopy(site.hostPath, replica, mounted) };
  }

  async #capture(ready: Ready): Promise<Capture> {
    const { team, lease } = this;
    const { repository, rules, project } = team.machine;
    const { record, site } = ready;
    const { replica, touched } = await this.#compare(ready);
    const captured = await capture(repository, {
      site,
      record,
      touched,
      include: this.#include,
      rules: lease.ignoreRules ?? (await rules.text(project?.root)),
      existed: (path) => replica.entries.has(path) || (!!project && statOf(`${project.root}/${path}`) !== undefined),
    });
    // Only files travel back from a worker, and they are no submodule without its commit.
    const [added] = project ? [] : captured.gitlinks;
    if (added) throw new Error(`a task on a worker can't add a submodule; remove ${added.path}, and say so`);
    return captured;
  }

  async #keep(ready: Ready): Promise<Leftovers> {
    const { repository, project } = this.team.machine;
    const { record, site } = ready;
    const captured = this.#lastCapture ?? (await this.#capture(ready));
    const hasLeftovers = captured.left.present.size + captured.left.gone.length + captured.gitlinks.length > 0;
    if (!hasLeftovers) return { paths: [] };
    const changedSince = async (tree: string) =>
      (await diffTrees(repository, tree, captured.tree)).map(({ path }) => path);
    const [changed, edited] = await Promise.all([changedSince(this.lease.base), changedSince(record.tree)]);
    return this.team.leftovers.keep({
      key: this.lease.key,
      hostPath: site.hostPath,
      project: project?.root,
      capture: captured,
      record,
      changed,
      sources: [...record.written, ...edited],
    });
  }
}

function identityOf(folder: string): string {
  const stats = statOf(folder);
  return `${stats?.dev} ${stats?.ino}`;
}
