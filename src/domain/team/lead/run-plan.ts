import type { Result } from "../../../ports/result.js";
import type { TeamChanges, TeamPlan, TeamReport } from "../../../ports/team.js";
import type { Agent } from "../../agent/agent.js";
import { fail, ok } from "../../result.js";
import type { RunOptions } from "../../run/run-options.js";

/** Has an agent lead a plan that the user wrote, or make the user's changes to a team. It fails only if no team ran. */
export async function runPlan(
  lead: Agent,
  plan: TeamPlan | TeamChanges,
  { goal = "", onEvent, ...options }: RunOptions & { readonly goal?: string } = {},
): Promise<Result<TeamReport>> {
  let report: TeamReport | undefined;
  const { output } = await lead.leadPlan(plan, goal, {
    ...options,
    onEvent(event) {
      if (event.kind === "team" && event.event.kind === "ended") report = event.event.report;
      return onEvent?.(event);
    },
  });
  return report ? ok(report) : fail(output);
}
