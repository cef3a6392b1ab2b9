import type { NamedAgent } from "../../ports/agents.js";
import type { Budget } from "../../ports/budget.js";
import type { RunError } from "../../ports/events.js";
import type { Limits } from "../../ports/model.js";
import type { Approver } from "../../ports/permission.js";
import type { Result } from "../../ports/result.js";
import type { TeamChanges, TeamPlan } from "../../ports/team.js";
import type { Tool, ToolResult } from "../../ports/tool.js";
import type { ModelClient } from "../model-call/model-client.js";
import type { Gate } from "../permissions/gate.js";
import type { Run } from "../run/run.js";
import type { SteeringQueue } from "../run/steering-queue.js";

interface TeammateControls {
  steer(input: string): void;
  stop(): void;
}

/** What a team uses of the agent that leads it. */
export interface LeadContext {
  readonly run: Run;
  readonly callId: string;
  readonly gate: Gate;
  readonly approver: Approver;
  readonly budget: Budget;
  readonly model: ModelClient;
  readonly teammates: ActiveTeammates;
  readonly folder: string;
  readonly project: string;
  readonly limits: Limits;
  readonly agents: readonly NamedAgent[];
  readonly teammateTools: readonly Tool[];
  /** The user's words for the lead. Absent if no model leads, as for a plan file. */
  readonly steering?: Pick<SteeringQueue, "isWaiting" | "onPost">;
  /** Fails if a hook refuses these words of the user's. */
  admit(text: string): Promise<Result<unknown, RunError>>;
}

export interface TeamRunner {
  /**
   * Runs a plan, or resumes the unfinished team that has the same plan. It returns the report; or, if a model leads and
   * is needed sooner, what it should hear, while the team goes on as the run's background work.
   */
  lead(plan: TeamPlan, lead: LeadContext): Promise<ToolResult>;
  /** Changes a team, and waits as `lead` does. */
  manage?(changes: TeamChanges, lead: LeadContext): Promise<ToolResult>;
}

/** The running teammates, so that the user can reach one by name. */
export class ActiveTeammates {
  /** A teammate has several while it runs a task's candidates. */
  readonly #controls = new Map<TeammateControls, string>();

  /** Returns a function that removes the teammate. */
  join(name: string, controls: TeammateControls): () => void {
    this.#controls.set(controls, name);
    return () => void this.#controls.delete(controls);
  }

  steer(name: string, input: string): boolean {
    for (const controls of this.#named(name)) controls.steer(input);
    return this.#named(name).length > 0;
  }

  stop(name: string): void {
    for (const controls of this.#named(name)) controls.stop();
  }

  #named(name: string): TeammateControls[] {
    return [...this.#controls].flatMap(([controls, owner]) => (owner === name ? controls : []));
  }
}
