import type { SandboxPolicy } from "../../ports/shell.js";
import { Compactor, DEFAULT_COMPACTION } from "../compaction/compactor.js";
import { Conversation } from "../conversation/conversation.js";
import { RequestWriter } from "../conversation/request-writer.js";
import { commandHooks } from "../hooks/command-hooks.js";
import { folderRules } from "../hooks/folder-rules.js";
import { CostCap } from "../model-call/budget.js";
import { ModelClient } from "../model-call/model-client.js";
import { DEFAULT_RETRY } from "../model-call/retry.js";
import { ApprovalQueue } from "../permissions/approval-queue.js";
import { Gate } from "../permissions/gate.js";
import { SecretMask } from "../permissions/secret-mask.js";
import { PromptBuilder } from "../prompt/prompt-builder.js";
import { EventBus } from "../run/event-bus.js";
import { SteeringQueue } from "../run/steering-queue.js";
import { WEB_TOOLS } from "../tools/builtin/index.js";
import { spawnAgentTeam } from "../tools/builtin/spawn-agent-team.js";
import { BuiltinToolBox } from "../tools/builtin-tool-box.js";
import { Commands } from "../tools/commands.js";
import { composeToolBoxes } from "../tools/compose.js";
import { ToolPipeline } from "../tools/pipeline.js";
import { ReadTracker } from "../tools/read-tracker.js";
import type { ToolDeps } from "../tools/tool-deps.js";
import { ABSENT_PORTS } from "./absent-ports.js";
import { ActiveTeammates } from "./active-teammates.js";
import { Agent } from "./agent.js";
import type { AgentOptions, AgentPorts } from "./options.js";

const DEFAULT_MAX_ITERATIONS = 200;

/** Builds one agent on the given ports. It does no I/O. */
export function assembleAgent(ports: AgentPorts, options: AgentOptions): Agent {
  const { clock, random, validator, allowList, checkpoints, teamLeader, mask = new SecretMask() } = ports;
  const { files = ABSENT_PORTS.files, searcher = ABSENT_PORTS.searcher, differ = ABSENT_PORTS.differ } = ports;
  const { shell = ABSENT_PORTS.shell, web = ABSENT_PORTS.web } = ports;
  const { folder, project = folder, home, profile, restrictReads, name = "lead", budget = new CostCap() } = options;
  const { platform = "", skills = [], system = {}, maxTokens, effort } = options;
  const { maxIterations = DEFAULT_MAX_ITERATIONS } = options;

  const events = new EventBus();
  const approvals = new ApprovalQueue(events.emit);
  const approver = options.approver ?? approvals;
  const boundary = boundaryOf(project, options);
  const gateParts = {
    files,
    shell,
    approver,
    allowList,
    mask,
    asker: name,
    folder,
    project,
    home,
    boundary,
    restrictReads,
  };
  const warn = (text: string) => void events.emit({ kind: "notice", level: "warning", text });
  const gate = new Gate(options.mode ?? "workspace", { ...gateParts, warn });
  const retry = { ...DEFAULT_RETRY, ...options.retry };
  const model = new ModelClient(options.model, { clock, random, budget, retry, maxTokens, effort });

  const crew = new ActiveTeammates();
  const commands = new Commands(shell, clock);
  const lead = { gate, approver, budget, model, crew, folder, project, limits: { maxIterations, maxTokens, effort } };
  const leadTeam: ToolDeps["leadTeam"] =
    teamLeader && ((plan, { run, callId }) => teamLeader.lead(plan, { ...lead, run, callId }));
  const deps: ToolDeps = { files, searcher, differ, web, commands, mask, seen: new ReadTracker(), leadTeam };
  const withheld = [...(ports.web && boundary.network ? [] : WEB_TOOLS), ...(teamLeader ? [] : [spawnAgentTeam])];
  const builtins = new BuiltinToolBox(options.collection ?? "none", deps, withheld, () => model.gateway.card.editTool);
  const tools = composeToolBoxes([builtins, ...(options.toolBoxes ?? [])]);

  const hooks = [
    folderRules(files, project, folder),
    ...(options.hooks ? [commandHooks(options.hooks, { gate, commands, mask, agent: name, folder })] : []),
    ...(options.runHooks ?? []),
  ];
  const pipeline = new ToolPipeline({ tools, validator, gate, hooks, mask, clock, folder });
  const setup = new PromptBuilder({
    clock,
    files,
    model,
    tools,
    gate,
    folder,
    project,
    platform,
    profile,
    skills,
    system,
  });
  const compactor = new Compactor(model, setup, deps.seen, { ...DEFAULT_COMPACTION, ...options.compaction });
  const loop = {
    model,
    compactor,
    random,
    setup,
    pipeline,
    requests: new RequestWriter(),
    inbox: new SteeringQueue(),
    hooks,
    maxIterations,
  };
  const conversation = options.conversation ?? Conversation.fresh(random.id());
  const { onClose } = options;
  return new Agent(
    { ...loop, events, approvals, gate, mask, deps, builtins, crew, checkpoints, onClose },
    conversation,
  );
}

function boundaryOf(project: string, { boundary = {}, skills = [] }: AgentOptions): SandboxPolicy {
  const skillFolders = skills.map(({ path }) => path.slice(0, path.lastIndexOf("/")));
  const outsideProject = skillFolders.filter((path) => !path.startsWith(`${project}/`));
  return {
    writable: [project, ...(boundary.writable ?? [])],
    readable: [...(boundary.readable ?? []), ...outsideProject],
    hidden: boundary.hidden ?? [],
    network: boundary.network ?? true,
  };
}
