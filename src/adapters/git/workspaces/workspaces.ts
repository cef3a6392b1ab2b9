import { SerialQueue } from "../../../domain/serial-queue.js";
import type { Lease, WorkingCopy } from "../../../ports/snapshots.js";
import type { IgnoreRules } from "../snapshots/ignore-rules.js";
import type { ProjectFiles } from "../snapshots/project-files.js";
import type { Repository, StoreOptions } from "../snapshots/repository.js";
import type { KeptSubmodule } from "./kept-submodules.js";
import { readLease } from "./lease-record.js";
import { expiredLeftovers } from "./leftovers.js";
import { Mounter } from "./mounts.js";
import { SpareCopies } from "./spare-copies.js";
import { type Machine, TeamContext } from "./team-context.js";
import { TeamFolders } from "./team-folders.js";
import { Workspace } from "./workspace.js";

/** Workspaces filled or captured at once. More would only compete for the disk, and delay the first teammates. */
const CONCURRENT_WORKSPACES = 4;

interface OpenTeam {
  readonly context: TeamContext;
  /** The latest lease of each claimed folder. */
  readonly workspaces: Map<string, Workspace>;
}

/** The workspaces of all the teams of one store. */
export class Workspaces {
  readonly #machine: Machine;
  readonly #folders: TeamFolders;
  readonly #teams = new Map<string, OpenTeam>();
  readonly #queues = Array.from({ length: CONCURRENT_WORKSPACES }, () => new SerialQueue());
  #leases = 0;

  constructor(options: StoreOptions, repository: Repository, rules: IgnoreRules, project: ProjectFiles | undefined) {
    const { stateDir, spareDir = `${stateDir}/spare-copies` } = options;
    const mounter = new Mounter(options, repository.runner);
    const spares = project && new SpareCopies(spareDir, project.root);
    this.#machine = { repository, rules, mounter, project, spares, leftoversFolder: `${stateDir}/leftovers` };
    this.#folders = new TeamFolders(stateDir);
  }

  async lease(lease: Lease): Promise<WorkingCopy> {
    const folder = this.#folders.claim(lease.team, lease.key);
    const team = this.#open(lease.team);
    const queue = this.#queues[this.#leases++ % CONCURRENT_WORKSPACES] as SerialQueue;
    const [earlier, workspace] = [team.workspaces.get(folder), new Workspace(team.context, folder, lease, queue)];
    team.workspaces.set(folder, workspace);
    await earlier?.close();
    return workspace.open();
  }

  submodulesOf(team: string, keys: readonly string[]): KeptSubmodule[] {
    return this.#open(team).context.leftovers.submodulesOf(keys);
  }

  isLeased(team: string, key: string): boolean {
    const folder = this.#folders.heldBy(team, key);
    return folder !== undefined && readLease(folder) !== undefined;
  }

  /** Unmounts a team's workspaces. Those that weren't released stay on disk. */
  async suspend(team: string): Promise<void> {
    const workspaces = this.#teams.get(team)?.workspaces.values() ?? [];
    this.#teams.delete(team);
    await Promise.all(Array.from(workspaces, (workspace) => workspace.close()));
  }

  async discard(team: string): Promise<void> {
    const context = this.#teams.get(team)?.context;
    await this.suspend(team);
    const expired = [...((await context?.spareFrozenCopy()) ?? []), ...expiredLeftovers(this.#machine.leftoversFolder)];
    const trash = this.#folders.moveToTrash(team, expired);
    if (trash.length > 0) await this.#machine.repository.runner.removeInBackground(trash);
  }

  #open(name: string): OpenTeam {
    const team = this.#teams.get(name) ?? {
      context: new TeamContext(this.#machine, name, this.#folders.open(name)),
      workspaces: new Map<string, Workspace>(),
    };
    this.#teams.set(name, team);
    return team;
  }
}
