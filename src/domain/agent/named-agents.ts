import type { NamedAgent } from "../../ports/agents.js";
import type { ModelGateway } from "../../ports/model.js";
import type { Result } from "../../ports/result.js";
import type { ToolBox } from "../../ports/tool.js";
import { isNoDearer } from "../model-call/budget.js";
import { listed } from "../prompt/listed.js";
import { fail, ok } from "../result.js";
import { oneLine } from "../text/clip.js";
import { ToolSelection } from "../tools/tool-selection.js";
import type { AgentOptions } from "./options.js";

const MAX_DESCRIPTION_CHARS = 1024;
const CHANGING_TOOLS = ["write_file", "edit_file", "run_command"];

export function findAgent(agents: readonly NamedAgent[], name: string): Result<NamedAgent> {
  const found = agents.find((agent) => agent.name === name);
  if (found) return ok(found);
  return fail(
    `There is no agent named "${name}". The agents are: ${oneLine(agents.map((one) => one.name).join(", "), MAX_DESCRIPTION_CHARS) || "none"}.`,
  );
}

export function agentList(agents: readonly NamedAgent[]): string {
  const rows = agents.map(({ name, description }) => `- ${name}: ${oneLine(description, MAX_DESCRIPTION_CHARS)}`);
  return listed("Agents that you can name in delegate:", rows);
}

/** An agent that lists a way to edit, commands, an MCP tool or a changing tool in `boxes` is meant to change things. */
export function mayChange({ tools = [] }: NamedAgent, boxes: readonly ToolBox[] = []): boolean {
  const selection = new ToolSelection(tools);
  if (selection.namesMcpTool || CHANGING_TOOLS.some((tool) => selection.offers(tool))) return true;
  return tools.some((name) => boxes.some((box) => box.find(name)?.effect === "change"));
}

/** The model that an agent names, unless it goes beyond what the agent may choose beside the model now in use. */
export function modelOf(
  { model, modelLimit }: Pick<NamedAgent, "model" | "modelLimit">,
  current: ModelGateway,
  open: AgentOptions["openModel"],
): Result<ModelGateway> {
  const own = model && open ? open(model) : ok(current);
  if (!own.ok || modelLimit === undefined) return own;
  const [card, ceiling] = [own.value.card, current.card];
  const fits = modelLimit === "price" ? isNoDearer(card, ceiling) : card.provider === ceiling.provider;
  return fits ? own : ok(current);
}
