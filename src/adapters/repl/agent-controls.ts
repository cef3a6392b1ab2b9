import type { Agent } from "../../domain/agent/agent.js";
import { contextTokens } from "../../domain/conversation/tokens.js";
import { modelName } from "../../domain/conversation/usage.js";
import type { CostCap } from "../../domain/model-call/budget.js";
import type { PermissionMode } from "../../ports/permission.js";
import type { SessionControls, SessionStatus } from "../../ports/view.js";

const NEXT_MODE: Record<PermissionMode, PermissionMode> = {
  full: "workspace",
  workspace: "ask",
  ask: "read-only",
  "read-only": "workspace",
};

export interface StatusDeps {
  readonly folder: string;
  readonly budget: Pick<CostCap, "left">;
}

/** The controls that act on the agent itself. `stopAll` stops whatever is running. */
export function agentControls(
  agent: Agent,
  stopAll: () => void,
): Omit<SessionControls, "status" | "commands" | "files"> {
  return {
    jobs: agent.jobs,
    steer: (input, teammate) => agent.steer(input, teammate),
    unsteer: () => agent.unsteer(),
    abort: (teammate) => (teammate === undefined ? stopAll() : agent.abort(teammate)),
    approve: (id, decision) => void agent.approve(id, decision),
    cycleMode() {
      // The mode isn't shown while planning, so this ends planning and leaves the mode as it is.
      if (agent.gate.planning) agent.gate.update({ planning: false });
      else agent.gate.update({ mode: NEXT_MODE[agent.gate.mode] });
    },
  };
}

/** The controls of a single run, outside a REPL. */
export function runControls(agent: Agent, deps: StatusDeps): SessionControls {
  return {
    ...agentControls(agent, () => agent.abort()),
    status: () => statusOf(agent, deps),
    commands: () => [],
    files: async () => [],
  };
}

export function statusOf({ gate, conversation, model, effort }: Agent, { folder, budget }: StatusDeps): SessionStatus {
  return {
    title: conversation.state.title,
    folder,
    model: modelName(model.card),
    effort,
    mode: gate.mode,
    planning: gate.planning,
    contextTokens: conversation.state.messages.length > 0 ? contextTokens(conversation.state) : 0,
    contextWindow: model.card.contextWindow,
    spent: conversation.state.spent,
    priced: model.card.price !== undefined,
    costLeft: budget.left,
  };
}
