import { existsSync } from "node:fs";
import { readdir, rename, rm, stat, utimes } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import type { AgentPorts } from "../../domain/agent/options.js";
import { LocalExecutor } from "../../domain/team/teammate/local-executor.js";
import {
  limitLead,
  type WorkerPolicy,
  withHostname,
  workerModelOpener,
} from "../../domain/team/teammate/worker-policy.js";
import type { ConversationStore } from "../../ports/conversation.js";
import type { LeadChannel, TaskJob, TaskOutcome, WorkJob } from "../../ports/executor.js";
import type { SnapshotStore } from "../../ports/snapshots.js";
import { makePrivateFolder } from "../base/files/private-files.js";

export interface WorkerExecutorOptions extends WorkerPolicy {
  /** A folder that no other running worker uses. */
  readonly stateDir: string;
  /** A store without a project, in that folder. */
  readonly snapshots: SnapshotStore;
  readonly ports: AgentPorts;
  conversationsIn(folder: string): ConversationStore;
}

export interface Piece {
  readonly outcome: TaskOutcome;
  /** Gives up the copy. Until then the same order, sent again, carries on in it. */
  release(): Promise<void>;
}

/** A worker's copies and conversations, and the local executor that works in them. */
export class Workshop {
  constructor(private readonly options: WorkerExecutorOptions) {}

  async carryOut(order: TaskJob, link: LeadChannel, signal: AbortSignal): Promise<Piece> {
    const { ports, workspace, snapshots, conversationsIn } = this.options;
    await this.#touch(order.team);
    if (order.kind === "work") await this.#takeUpConversation(order);
    const executor = new LocalExecutor({
      ports: { ...ports, allowList: undefined },
      workspace: { ...workspace, project: undefined },
      snapshots,
      openModel: workerModelOpener(this.options),
      conversations: () => conversationsIn(this.#conversationOf(order)),
    });
    const outcome = await executor.execute(order, limitLead(link, this.options, hostname()), signal);
    const release = async () => {
      if (order.kind === "work") await rename(this.#conversationOf(order), this.#shelved(order, order.id));
      await executor.acknowledge(order);
    };
    return { outcome: withHostname(outcome, hostname()), release };
  }

  /** The teams that have had no order here since the given time. */
  async teamsIdleSince(epochMs: number): Promise<string[]> {
    const idle = [];
    for (const team of await namesIn(this.#folderOf(""))) {
      if ((await stat(this.#folderOf(team))).mtimeMs < epochMs) idle.push(team);
    }
    return idle;
  }

  async discard(team: string): Promise<void> {
    if (!existsSync(this.#folderOf(team))) return;
    // Conversations go first: one that outlived its copy would tell of work that is no longer there.
    for (const name of await namesIn(this.#folderOf(team)))
      await rm(join(this.#folderOf(team), name), { recursive: true });
    await this.options.snapshots.discard(team);
    await rm(this.#folderOf(team), { recursive: true });
  }

  /**
   * An order carries on with its own conversation, which lasts as long as its copy, or else with the one that ended
   * the task's last order here. Never with its own finished one: the files that it tells of went with the copy.
   */
  async #takeUpConversation(order: WorkJob): Promise<void> {
    const own = this.#conversationOf(order);
    if (existsSync(own)) return;
    await rm(this.#shelved(order, order.id), { recursive: true, force: true });
    const shelf = this.#shelved(order, "");
    await makePrivateFolder(shelf);
    const [earlier] = await namesIn(shelf);
    await (earlier ? rename(join(shelf, earlier), own) : makePrivateFolder(own));
  }

  async #touch(team: string): Promise<void> {
    await makePrivateFolder(this.#folderOf(team));
    await utimes(this.#folderOf(team), new Date(), new Date());
  }

  #conversationOf({ team, id }: TaskJob): string {
    return join(this.#folderOf(team), `open-${id}`);
  }

  #shelved({ team, task }: WorkJob, id: string): string {
    return join(this.#folderOf(team), `finished-${task}`, id);
  }

  #folderOf(team: string): string {
    return join(this.options.stateDir, "teams", team);
  }
}

async function namesIn(folder: string): Promise<string[]> {
  return existsSync(folder) ? readdir(folder) : [];
}
