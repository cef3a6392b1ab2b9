// The team classes as the library exports them. Each loads the runtime when it is first used, so importing doesn't.
import type { LeadChannel, TaskExecutor, TaskJob, TaskOutcome } from "../../ports/executor.js";
import type { TeamChanges, TeamPlan } from "../../ports/team.js";
import type { ToolResult } from "../../ports/tool.js";
import type { LeadContext, TeamRunner } from "../agent/team-runner.js";
import { once } from "../once.js";
import type { TeamPorts } from "./lead/team-lead.js";
import type { LocalExecutorOptions } from "./teammate/local-executor.js";

/** Starts, resumes and changes teams for an agent. */
export class TeamLead implements TeamRunner {
  readonly #load: () => Promise<Required<TeamRunner>>;

  constructor(ports: TeamPorts) {
    this.#load = once(async () => new (await import("./index.js")).TeamLead(ports));
  }

  async lead(plan: TeamPlan, lead: LeadContext): Promise<ToolResult> {
    return (await this.#load()).lead(plan, lead);
  }

  async manage(changes: TeamChanges, lead: LeadContext): Promise<ToolResult> {
    return (await this.#load()).manage(changes, lead);
  }
}

/** Runs each job in this process, in a copy of the project. */
export class LocalExecutor implements TaskExecutor {
  readonly #load: () => Promise<TaskExecutor>;

  constructor(options: LocalExecutorOptions) {
    this.#load = once(async () => new (await import("./index.js")).LocalExecutor(options));
  }

  async execute(job: TaskJob, channel: LeadChannel, signal: AbortSignal): Promise<TaskOutcome> {
    return (await this.#load()).execute(job, channel, signal);
  }

  async acknowledge(job: Pick<TaskJob, "team" | "id">): Promise<void> {
    return (await this.#load()).acknowledge(job);
  }

  async close(team: string, finished: boolean): Promise<void> {
    return (await this.#load()).close(team, finished);
  }
}
