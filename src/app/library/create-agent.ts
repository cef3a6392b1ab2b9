import type { Container } from "inversify";
import type { Agent, RunOptions } from "../../domain/agent/agent.js";
import { assembleAgent } from "../../domain/agent/assemble.js";
import { CostCap } from "../../domain/agent/budget.js";
import type { AgentOptions, AgentPorts, Limits } from "../../domain/agent/options.js";
import { runPlan } from "../../domain/team/run-plan.js";
import { toolBoxOf } from "../../domain/tools/compose.js";
import type { ModelGateway } from "../../ports/model.js";
import type { Result } from "../../ports/result.js";
import type { TeamPlan, TeamReport } from "../../ports/team.js";
import type { Tool } from "../../ports/tool.js";
import { FALLBACK_MODEL_ID } from "../boot/model-choice.js";
import { TOKENS } from "../container/tokens.js";
import { type ContainerOptions, closeContainer, createEmbeddedContainer, hasFolder } from "./embedded-container.js";

export interface CreateAgentOptions
  extends ContainerOptions,
    Limits,
    Pick<AgentOptions, "collection" | "mode" | "toolBoxes" | "approver" | "conversation" | "skills" | "runHooks"> {
  /** A catalog id, an alias, `provider/id`, or a gateway such as a scripted model. By default the current Sonnet. */
  readonly model?: string | ModelGateway;
  /** Your own tools. Built-in ones come only with `collection`. */
  readonly tools?: readonly Tool[];
  /** Replaces the built-in instructions. */
  readonly system?: string;
  /** US dollars, for this agent and its teams. */
  readonly maxCost?: number;
  /** Replaces some of this agent's ports. */
  readonly ports?: Partial<AgentPorts>;
  /** Shared ports, in place of `folder`, `env` and `settings`. Closing the agent leaves the container open. */
  readonly container?: Container;
}

/**
 * An agent that has only the tools and the folder that it is given. Call `close` when you are done with it.
 * Throws if the options are wrong; whatever goes wrong later is reported in a run's outcome.
 */
export function createAgent(options: CreateAgentOptions = {}): Agent {
  const { container: shared, model, tools = [], toolBoxes = [], system, maxCost, ports, ...rest } = options;
  const { folder: _folder, env: _env, settings: _settings, queue: _queue, onNotice: _onNotice, ...own } = rest;
  const container = shared ?? createEmbeddedContainer(options);
  const settings = container.get(TOKENS.Settings);
  const workplace = container.get(TOKENS.Workplace);
  const collection = own.collection ?? settings.tools?.collection;
  if (collection && collection !== "none" && !hasFolder(container) && !ports?.files) {
    throw new TypeError("the built-in tools need a folder to work in; pass one as `folder`");
  }
  // Undo is for a person at a terminal, and would cost every turn of a server two snapshots.
  const allPorts = { ...container.get(TOKENS.AgentPorts), checkpoints: undefined, ...ports };
  return assembleAgent(allPorts, {
    ...workplace,
    ...own,
    collection,
    mode: own.mode ?? workplace.mode,
    model: typeof model === "object" ? model : openModel(container, model ?? settings.defaultModel),
    toolBoxes: [toolBoxOf(tools), ...toolBoxes],
    system: { ...workplace.system, override: system },
    budget: new CostCap(maxCost ?? settings.maxCost),
    onClose: shared ? undefined : () => closeContainer(container),
  });
}

function openModel(container: Container, id = FALLBACK_MODEL_ID): ModelGateway {
  const models = container.get(TOKENS.Models);
  const card = models.find(id);
  if (!card.ok) throw new TypeError(card.error);
  return models.open(card.value);
}

export interface RunTeamOptions
  extends Omit<CreateAgentOptions, "collection" | "tools" | "toolBoxes">,
    Omit<RunOptions, "approvals"> {
  /** What the team is for. Every teammate is told. */
  readonly goal?: string;
}

/** Runs a plan in `folder`, or carries on with the unfinished team that has the same plan. Fails if it can't start. */
export async function runTeam(
  plan: TeamPlan,
  { goal, signal, onEvent, ...options }: RunTeamOptions,
): Promise<Result<TeamReport>> {
  const lead = createAgent({ ...options, collection: "all" });
  return runPlan(lead, plan, { goal, signal, onEvent }).finally(() => lead.close());
}
