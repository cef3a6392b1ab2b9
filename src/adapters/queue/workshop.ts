import { existsSync } from "node:fs";
import { readdir, rename, rm, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import type { AgentPorts, WorkspaceConfig } from "../../domain/agent/options.js";
import { modelName } from "../../domain/conversation/usage.js";
import { LocalExecutor } from "../../domain/team/teammate/local-executor.js";
import type { Budget } from "../../ports/budget.js";
import type { ConversationStore } from "../../ports/conversation.js";
import type { LeadChannel, TaskJob, TaskOutcome, WorkJob } from "../../ports/executor.js";
import type { ModelDirectory, ModelGateway } from "../../ports/model.js";
import type { SnapshotStore } from "../../ports/snapshots.js";
import { makePrivateFolder } from "../base/files/private-files.js";
import { modelsForOrders, onThisMachine, withinHouseRules } from "./house-rules.js";

export interface WorkshopParts {
  /** A folder that no other running worker uses. */
  readonly stateDir: string;
  /** A store without a project, in that folder. */
  readonly snapshots: SnapshotStore;
  readonly ports: AgentPorts;
  /** The worker's rules. Its `mode` is the most that any order gets. */
  readonly workspace: Omit<WorkspaceConfig, "folder">;
  readonly models: ModelDirectory;
  readonly ownModel: ModelGateway;
  /** The provider whose models are files on this machine. A job may use one only if it is `ownModel`. */
  readonly scriptProvider: string;
  readonly budget: Budget;
  conversationsIn(folder: string): ConversationStore;
}

export interface Piece {
  readonly outcome: TaskOutcome;
  /** Gives up the copy. Until then the same order, sent again, carries on in it. */
  release(): Promise<void>;
}

/** A worker's copies and conversations, and the local executor that works in them. */
export class Workshop {
  constructor(private readonly parts: WorkshopParts) {}

  async carryOut(order: TaskJob, link: LeadChannel, signal: AbortSignal): Promise<Piece> {
    const { ports, workspace, models, ownModel, budget } = this.parts;
    const { mode = "workspace" } = workspace;
    await this.#touch(order.team);
    if (order.kind === "work") await this.#takeUpConversation(order);
    const executor = new LocalExecutor({
      ports: { ...ports, allowList: undefined },
      workspace: { ...workspace, project: undefined },
      snapshots: this.parts.snapshots,
      openModel: modelsForOrders(models, ownModel, this.parts.scriptProvider),
      conversations: () => this.parts.conversationsIn(this.#conversationOf(order)),
    });
    // A check asks no model, so the lead's needn't be usable here.
    const model = order.kind === "check" ? modelName(ownModel.card) : order.model;
    const outcome = await executor.execute({ ...order, model }, withinHouseRules(link, mode, budget), signal);
    const release = async () => {
      if (order.kind === "work") await rename(this.#conversationOf(order), this.#shelved(order, order.id));
      await executor.acknowledge(order);
    };
    return { outcome: namingThisMachine(outcome), release };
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
    await this.parts.snapshots.discard(team);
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
    return join(this.parts.stateDir, "teams", team);
  }
}

function namingThisMachine(outcome: TaskOutcome): TaskOutcome {
  const { error } = outcome;
  const isLocal = error?.kind === "model_failed" || error?.kind === "tool_failed" || error?.kind === "invalid_state";
  return isLocal ? { ...outcome, error: onThisMachine(error) } : outcome;
}

async function namesIn(folder: string): Promise<string[]> {
  return existsSync(folder) ? readdir(folder) : [];
}
