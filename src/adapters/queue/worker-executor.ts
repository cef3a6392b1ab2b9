import { existsSync } from "node:fs";
import { readdir, rename, rm, stat, utimes } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import type { AgentPorts } from "../../domain/agent/options.js";
import { jobSpan } from "../../domain/team/runtime/team-spans.js";
import { LocalExecutor } from "../../domain/team/teammate/local-executor.js";
import { SharedPorts } from "../../domain/team/teammate/shared-ports.js";
import {
  limitLead,
  type WorkerPolicy,
  withHostname,
  workerModelOpener,
} from "../../domain/team/teammate/worker-policy.js";
import { Tracing } from "../../domain/tracing/tracing.js";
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

export interface JobResult {
  readonly outcome: TaskOutcome;
  /** Releases the copy. Until then the same job, sent again, resumes in it. */
  release(): Promise<void>;
}

/** A worker's copies and conversations, and the local executor that works in them. */
export class WorkerExecutor {
  readonly #sharedPorts = new SharedPorts();

  constructor(private readonly options: WorkerExecutorOptions) {}

  async execute(job: TaskJob, channel: LeadChannel, signal: AbortSignal): Promise<JobResult> {
    const { ports, workspace, snapshots, conversationsIn } = this.options;
    await this.#touch(job.team);
    if (job.kind === "work") await this.#adoptConversation(job);
    const executor = new LocalExecutor({
      ports: { ...ports, allowList: undefined },
      workspace: { ...workspace, project: undefined },
      snapshots,
      sharedPorts: this.#sharedPorts,
      openModel: workerModelOpener(this.options),
      conversations: () => conversationsIn(this.#openFolder(job)),
    });
    const outcome = await new Tracing(ports.tracer, ports.mask).span(
      () => jobSpan(job),
      () => executor.execute(job, limitLead(channel, this.options, hostname()), signal),
    );
    const release = async () => {
      if (job.kind === "work") await rename(this.#openFolder(job), this.#finishedFolder(job, job.id));
      await executor.acknowledge(job);
    };
    return { outcome: withHostname(outcome, hostname()), release };
  }

  /** The teams that have had no job here since the given time. */
  async teamsIdleSince(epochMs: number): Promise<string[]> {
    const idle = [];
    for (const team of await namesIn(this.#folderOf(""))) {
      if ((await stat(this.#folderOf(team))).mtimeMs < epochMs) idle.push(team);
    }
    return idle;
  }

  async discard(team: string): Promise<void> {
    if (!existsSync(this.#folderOf(team))) return;
    // Conversations go first: one that outlived its copy would describe work that is no longer there.
    for (const name of await namesIn(this.#folderOf(team)))
      await rm(join(this.#folderOf(team), name), { recursive: true });
    await this.options.snapshots.discard(team);
    await rm(this.#folderOf(team), { recursive: true });
  }

  /**
   * A job carries on with its own conversation, which lasts as long as its copy, or else with the one that ended
   * the task's last job here. Never with its own finished one: the files that it describes went with the copy.
   */
  async #adoptConversation(job: WorkJob): Promise<void> {
    const own = this.#openFolder(job);
    if (existsSync(own)) return;
    await rm(this.#finishedFolder(job, job.id), { recursive: true, force: true });
    const finished = this.#finishedFolder(job, "");
    await makePrivateFolder(finished);
    const [earlier] = await namesIn(finished);
    await (earlier ? rename(join(finished, earlier), own) : makePrivateFolder(own));
  }

  async #touch(team: string): Promise<void> {
    await makePrivateFolder(this.#folderOf(team));
    await utimes(this.#folderOf(team), new Date(), new Date());
  }

  #openFolder({ team, id }: TaskJob): string {
    return join(this.#folderOf(team), `open-${id}`);
  }

  #finishedFolder({ team, task, candidate = 0 }: WorkJob, id: string): string {
    return join(this.#folderOf(team), candidate ? `finished-${task}-${candidate}` : `finished-${task}`, id);
  }

  #folderOf(team: string): string {
    return join(this.options.stateDir, "teams", team);
  }
}

async function namesIn(folder: string): Promise<string[]> {
  return existsSync(folder) ? readdir(folder) : [];
}
