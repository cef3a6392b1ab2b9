import type { Budget } from "../../ports/budget.js";
import type { Limits } from "../../ports/model.js";
import type { Approver } from "../../ports/permission.js";
import type { TeamPlan } from "../../ports/team.js";
import type { ToolResult } from "../../ports/tool.js";
import type { ModelClient } from "../model-call/model-client.js";
import type { Gate } from "../permissions/gate.js";
import type { Run } from "../run/run.js";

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
}

export interface TeamRunner {
  /** Runs a plan to its end, or resumes the unfinished team that has the same plan. */
  lead(plan: TeamPlan, lead: LeadContext): Promise<ToolResult>;
}

/** The running teammates, so that the user can reach one by name. */
export class ActiveTeammates {
  readonly #byName = new Map<string, TeammateControls>();

  /** Returns a function that removes the teammate. */
  join(name: string, controls: TeammateControls): () => void {
    this.#byName.set(name, controls);
    return () => void this.#byName.delete(name);
  }

  steer(name: string, input: string): boolean {
    this.#byName.get(name)?.steer(input);
    return this.#byName.has(name);
  }

  stop(name: string): void {
    this.#byName.get(name)?.stop();
  }
}
