import { runPlan } from "../../domain/team/lead/run-plan.js";
import type { RunListener } from "../../ports/events.js";
import type { Limits } from "../../ports/model.js";
import type { ApprovalDecision } from "../../ports/permission.js";
import type { Result } from "../../ports/result.js";
import type { TeamPlan, TeamReport } from "../../ports/team.js";
import type { Tool } from "../../ports/tool.js";
import { TOKENS as T } from "../container/tokens.js";
import { checkTeamOptions, defined } from "./check-options.js";
import { buildAgent, type CreateAgentOptions } from "./create-agent.js";
import type { ContainerOptions } from "./embedded-container.js";

/** Teammates have the coding tools and the built-in instructions, so nothing here takes those away. */
export interface RunTeamOptions
  extends ContainerOptions,
    Limits,
    Pick<CreateAgentOptions, "model" | "mode" | "approver" | "agents" | "maxCost" | "budget" | "container"> {
  /** What the team is for. Every teammate is told. */
  readonly goal?: string;
  /** A new branch that also gets a commit for each task. HEAD and the index stay as they are. */
  readonly branch?: string;
  /** Your own tools, for every teammate. */
  readonly tools?: readonly Tool[];
  readonly signal?: AbortSignal;
  readonly onEvent?: RunListener;
}

export interface StartTeamOptions extends RunTeamOptions {
  /** Set it if you will answer `approval_requested` events. Otherwise whatever needs asking is refused at once. */
  readonly approvals?: boolean;
}

/** A team at work. */
export interface Team extends AsyncDisposable {
  /** A failure only if the team can't start; how its tasks went is in the report's `status`. */
  readonly result: Promise<Result<TeamReport>>;
  /** Queues text for a teammate's next step. False if that teammate isn't working. */
  steer(teammate: string, text: string): boolean;
  /** Stops one teammate's task. */
  abort(teammate: string): void;
  /** Answers an `approval_requested` event. False if nothing waits under that id. */
  approve(id: string, decision: ApprovalDecision): boolean;
  /** Stops the team and its processes. Starting the same plan again carries on with it. */
  close(): Promise<void>;
}

/** Starts a plan in `folder`, or carries on with the unfinished team that has it. Throws if the options are wrong. */
export function startTeam(plan: TeamPlan, options: StartTeamOptions = {}): Team {
  const { goal, signal, onEvent, approvals, ...teamOptions } = options;
  checkTeamOptions(defined(teamOptions));
  const settings = options.container?.get(T.Settings) ?? options.settings;
  if (settings?.tools?.collection === "read-only") {
    throw new TypeError('teams need the coding tools, but settings.tools.collection is "read-only"');
  }
  const { branch, tools, ...leadOptions } = teamOptions;
  const lead = buildAgent({ ...leadOptions, collection: "all", teammateTools: tools }, branch);
  const close = () => lead.close();
  return {
    result: runPlan(lead, plan, { goal, signal, onEvent, approvals }).finally(close),
    steer: (teammate, text) => lead.steer(text, teammate),
    abort: (teammate) => lead.abort(teammate),
    approve: (id, decision) => lead.approve(id, decision),
    close,
    [Symbol.asyncDispose]: close,
  };
}

/** `startTeam`, for a caller that only waits for the result. Rejects if the options are wrong. */
export async function runTeam(plan: TeamPlan, options: RunTeamOptions = {}): Promise<Result<TeamReport>> {
  if ((options as StartTeamOptions).approvals) throw new TypeError("`approvals` need a team to answer; use startTeam");
  return startTeam(plan, options).result;
}
