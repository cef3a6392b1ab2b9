import type { NamedAgent } from "../../ports/agents.js";
import type { Budget } from "../../ports/budget.js";
import type { RunEvent } from "../../ports/events.js";
import type { Approver } from "../../ports/permission.js";
import type { Tool, ToolResult } from "../../ports/tool.js";
import type { Checkpoints, TurnRecorder } from "../../ports/undo.js";
import { wholeHistory } from "../conversation/history.js";
import { countedBy } from "../model-call/budget.js";
import type { ModelClient } from "../model-call/model-client.js";
import { changesNothing } from "../permissions/command-policy.js";
import type { Gate } from "../permissions/gate.js";
import { ok } from "../result.js";
import { withoutHistory } from "../run/events.js";
import type { Run } from "../run/run.js";
import type { RunHook } from "../run/run-hook.js";
import { EDIT_TOOLS } from "../tools/builtin/collections.js";
import type { Commands } from "../tools/commands.js";
import { defineTool } from "../tools/define-tool.js";
import { toolError } from "../tools/results.js";
import type { Agent } from "./agent.js";
import { findAgent, mayChange, modelOf } from "./named-agents.js";
import type { AgentOptions, AgentPorts } from "./options.js";

const ROLE =
  "You are a subagent. Another agent gave you this task, and hears only your final answer, so make that complete and short, with paths and line numbers.";
const UNNAMED = "subagent";

/** What a subagent shares with the agent that delegates to it. */
export interface Parent {
  readonly ports: AgentPorts;
  readonly options: AgentOptions;
  readonly budget: Budget;
  readonly model: Pick<ModelClient, "gateway" | "effort">;
  gate(): Gate;
  commands(): Commands;
  collection(): AgentOptions["collection"];
  activeRun(): Run;
  assemble(ports: AgentPorts, options: AgentOptions): Agent;
}

export function delegateTool(parent: Parent): Tool {
  const { agents = [], toolBoxes } = parent.options;
  return defineTool({
    name: "delegate",
    description:
      "Have a subagent with a fresh context do a search or a study, and get only its answer. It is read-only, and sees only your prompt. Several calls in one reply run at once.",
    inputSchema: {
      type: "object",
      properties: { prompt: { type: "string", minLength: 1 }, agent: { type: "string" } },
      required: ["prompt"],
      additionalProperties: false,
    },
    effect: "change",
    effectOf: ({ agent }) =>
      agents.some((one) => one.name === agent && mayChange(one, toolBoxes)) ? "change" : "read",
    // What the subagent does is judged call by call.
    access: () => ({ kind: "none" }),
    run({ prompt, agent }, { callId }) {
      const named = agent ? findAgent(agents, agent) : ok(undefined);
      return named.ok ? runSubagent(parent, named.value, prompt, callId) : toolError(named.error);
    },
  });
}

async function runSubagent(
  parent: Parent,
  named: NamedAgent | undefined,
  prompt: string,
  call: string,
): Promise<ToolResult> {
  const { ports, options } = parent;
  const run = parent.activeRun();
  const name = named?.name ?? UNNAMED;
  const model = modelOf(named ?? {}, parent.model.gateway, options.openModel);
  if (!model.ok) return toolError(`The model of the agent "${name}" can't be used: ${model.error}`);
  const isWriter = named !== undefined && mayChange(named, options.toolBoxes);
  const mode = () => (isWriter ? parent.gate().modeInForce : "read-only");
  // The user may change the mode while it works.
  const followMode = async () => void subagent.gate.update({ mode: mode() });
  const followsMode: RunHook = { beforeStep: followMode, beforeTool: followMode };
  const { beforeTool, afterTool } = options.hooks ?? {};

  const subagent = parent.assemble(
    { ...ports, teamLeader: undefined, checkpoints: run.recorder && within(run.recorder) },
    {
      ...options,
      name,
      model: model.value,
      effort: parent.model.effort,
      mode: mode(),
      collection: parent.collection() === "all" ? "coding" : parent.collection(),
      delegates: false,
      cacheGroup: `${name}-${run.state.id}`,
      delegator: { gate: parent.gate(), commands: parent.commands(), messages: wholeHistory(run.state) },
      onlyTools: named?.tools,
      withoutTools: isWriter ? [] : Object.values(EDIT_TOOLS).flatMap((tools) => tools.map((tool) => tool.name)),
      system: { preamble: [named?.prompt ?? [], ROLE].flat().join("\n\n") },
      hooks: { beforeTool, afterTool },
      runHooks: [followsMode, ...(options.runHooks ?? []).map(inheritedPartOf)],
      approver: approverOf(parent),
      budget: countedBy(parent.budget, (spent) => void run.record({ type: "spent", spent })),
      conversation: undefined,
      onClose: undefined,
    },
  );
  const onEvent = (event: RunEvent) => run.emit({ kind: "subagent", call, name, event: withoutHistory(event) });
  const { answer, error } = await subagent
    .submit(prompt, { signal: run.signal, onEvent })
    .finally(() => subagent.close());
  if (error?.kind === "invalid_state") run.halt(error);
  return error ? toolError(`The subagent failed: ${error.message}`) : { output: answer };
}

/**
 * Where no sandbox works, a read-only subagent must ask before any command. Under a parent that needs no sandbox, one
 * that only reads is judged as the parent's own.
 */
function approverOf(parent: Parent): Approver {
  const gate = parent.gate();
  return {
    async ask(request, signal) {
      const { action, subject: command, folder = "/" } = request;
      const isParentsToJudge =
        action === "run unsandboxed" &&
        gate.modeInForce === "full" &&
        changesNothing(await parent.ports.parser?.parse(command, folder));
      if (!isParentsToJudge) return gate.approver.ask(request, signal);
      const grant = await gate.permit({ kind: "command", command }, signal, "run_command");
      return grant.ok ? { allow: true } : { allow: false, reason: grant.error };
    },
  };
}

/** A subagent's changes are part of its parent's turn. */
function within(recorder: TurnRecorder): Checkpoints {
  const part: TurnRecorder = {
    changing: (path, command) => recorder.changing(path, command),
    unsaved: async () => (await recorder.unsaved?.()) ?? { paths: [] },
    end: async () => {},
  };
  return { recordTurn: () => part };
}

/** What guards the parent's calls guards a subagent's too. What judges the parent's answer doesn't. */
function inheritedPartOf(hook: RunHook): RunHook {
  return {
    beforeStep: hook.preparesSubagents ? hook.beforeStep?.bind(hook) : undefined,
    beforeTool: hook.beforeTool?.bind(hook),
    afterTool: hook.afterTool?.bind(hook),
  };
}
