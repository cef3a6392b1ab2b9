import type { Budget } from "../../ports/budget.js";
import type { Approver } from "../../ports/permission.js";
import type { TeamPlan } from "../../ports/team.js";
import type { ToolResult } from "../../ports/tool.js";
import type { ModelClient } from "../agent/model-client.js";
import type { Limits } from "../agent/options.js";
import type { Run } from "../agent/run.js";
import type { Gate } from "../safety/gate.js";
import type { Crew } from "./crew.js";

/** What a team borrows from the agent that leads it. */
export interface TeamHost {
  readonly run: Run;
  readonly callId: string;
  readonly gate: Gate;
  readonly approver: Approver;
  readonly budget: Budget;
  readonly model: ModelClient;
  readonly crew: Crew;
  readonly folder: string;
  readonly project: string;
  readonly limits: Limits;
}

export interface TeamLeader {
  /** Runs a plan to its end, or carries on with the unfinished team that has the same plan. */
  lead(plan: TeamPlan, host: TeamHost): Promise<ToolResult>;
}
