import { Compactor, DEFAULT_COMPACTION } from "../compaction/compactor.js";
import { Conversation } from "../conversation/conversation.js";
import { modelName } from "../conversation/usage.js";
import { OutputCheck } from "../hooks/output-schema.js";
import { CostCap } from "../model-call/budget.js";
import { DEFAULT_RETRY, ModelClient } from "../model-call/model-client.js";
import type { Gate } from "../permissions/gate.js";
import { SecretMask } from "../permissions/secret-mask.js";
import { PromptBuilder } from "../prompt/prompt-builder.js";
import { standingRules } from "../prompt/rules.js";
import { RunQueue } from "../run/run-queue.js";
import { askUser } from "../tools/builtin/ask-user.js";
import { spawnAgentTeam } from "../tools/builtin/team-tools.js";
import type { Commands } from "../tools/commands.js";
import { optionalTool } from "../tools/compose.js";
import type { ToolDeps } from "../tools/tool-deps.js";
import { Tracing } from "../tracing/tracing.js";
import { Agent } from "./agent.js";
import { assembleTools, EMPTY_FOLDER } from "./assemble-tools.js";
import { CacheWarmer } from "./cache-warmer.js";
import { blocksOf } from "./input.js";
import { agentList } from "./named-agents.js";
import type { AgentOptions, AgentPorts } from "./options.js";
import { CutOffs, ReactLoop } from "./react-loop.js";
import { ReplyRequester } from "./reply-requester.js";
import { delegateTool } from "./subagent.js";
import { ActiveTeammates, type LeadContext } from "./team-runner.js";
import { TurnRunner } from "./turn-runner.js";

const DEFAULT_MAX_ITERATIONS = 200;

/** Builds one agent on the given ports. It does no I/O. */
export function assembleAgent(ports: AgentPorts, options: AgentOptions): Agent {
  const { clock, random, teamLeader, mask = new SecretMask() } = ports;
  const { folder = EMPTY_FOLDER, project = folder, budget = new CostCap(), wordRemedy = () => "" } = options;
  const { maxIterations = DEFAULT_MAX_ITERATIONS, maxTokens, effort, platform = "" } = options;
  const { agents = [], teammateTools = [] } = options;

  const tracing = new Tracing(ports.tracer, mask, options.name);
  const runs = new RunQueue(random, mask, wordRemedy, tracing, ports.checkpoints);
  const model = new ModelClient(options.model, clock, random, budget, {
    ...DEFAULT_RETRY,
    ...options.retry,
    maxTokens,
    effort,
    cacheGroup: options.cacheGroup,
  });
  const teammates = new ActiveTeammates();
  const activeRun = () => {
    if (!runs.active) throw new Error("a tool was called outside a run");
    return runs.active;
  };
  const leadContext = (callId: string): LeadContext => {
    const run = activeRun();
    const limits = { maxIterations, maxTokens, effort: model.effort };
    const steering = runs.steering.isReadBy(run) ? runs.steering : undefined;
    const shared = { gate, approver: gate.approver, budget, model, agents, teammateTools };
    const admit = (text: string) => loop.admit(run, blocksOf(text), true);
    return { ...shared, run, callId, teammates, folder, project, limits, steering, admit };
  };
  const teams: ToolDeps["teams"] = teamLeader && {
    lead: (plan, callId) => teamLeader.lead(plan, leadContext(callId)),
    manage: (changes, callId) => teamLeader.manage?.(changes, leadContext(callId)),
  };
  const parent = { ports: { ...ports, mask }, options, budget, activeRun, assemble: assembleAgent };
  const delegate = delegateTool({
    ...parent,
    model,
    gate: (): Gate => gate,
    commands: (): Commands => deps.commands,
    collection: (): AgentOptions["collection"] => builtins.collection,
  });
  const canDelegate = (): boolean => options.delegates ?? ["coding", "all"].includes(builtins.collection);
  const canAsk = (): boolean => runs.questions.isAttended && builtins.collection !== "none";
  const ownTools = [optionalTool(delegate, canDelegate), optionalTool(askUser(runs.questions, mask), canAsk)];
  const { gate, deps, builtins, tools, hooks, pipeline } = assembleTools(
    parent.ports,
    { ...options, toolBoxes: [...(options.toolBoxes ?? []), ...ownTools] },
    runs,
    teams,
    () => model.gateway.card.editTool,
  );

  const prompts = new PromptBuilder(options.system ?? {}, tools, {
    folder,
    now: () => clock.now(),
    gateway: () => model.gateway,
    settings: () => ({
      model: modelName(model.gateway.card),
      mode: gate.mode,
      planning: gate.planning,
      ...(gate.allowsEdits && { allowsEdits: true }),
      teams: tools.descriptors().some(({ name }) => name === spawnAgentTeam.name),
    }),
    async environment() {
      model.gateway.prepare?.();
      const [standing, git] = await Promise.all([
        options.readStandingRules?.() ?? standingRules(deps.files, options),
        builtins.collection === "none" ? undefined : options.describeRepository?.(),
      ]);
      const rules = [mask.apply(standing), canDelegate() && agentList(agents)].filter(Boolean).join("\n\n");
      const place = { folder: options.folder ?? "", rights: gate.describePermissions() };
      const facts = { ...(options.omitsPlace ? { folder: "", rights: "" } : place), platform, date: clock.today() };
      return { ...facts, ...(git && { git: mask.apply(git) }), rules };
    },
  });
  const compaction = { ...DEFAULT_COMPACTION, ...options.compaction };
  const compactor = new Compactor(model, prompts, deps.reads, clock, compaction);
  const warmer = compaction.keepWarm ? new CacheWarmer(model, runs, clock) : undefined;
  const replies = new ReplyRequester(model, compactor, warmer, clock, random, (name) => pipeline.intendedName(name));
  const cutOffs = new CutOffs(model, compactor);
  const loop: ReactLoop = new ReactLoop(replies, pipeline, prompts, runs.steering, cutOffs, hooks, maxIterations);
  const { conversation = Conversation.fresh(random.id()) } = options;
  const onClose = async () => {
    for (const hook of hooks) await hook.close?.();
    await options.onClose?.();
  };
  return new Agent(
    conversation,
    gate,
    builtins,
    runs,
    new TurnRunner(runs, loop, model, pipeline, prompts, compactor, deps.reads, mask),
    loop,
    model,
    pipeline,
    prompts,
    compactor,
    warmer,
    teammates,
    (schema) => new OutputCheck(schema, ports.validator, options.convertSchema),
    onClose,
  );
}
