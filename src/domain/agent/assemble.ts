import type { Differ, FileSystem, Searcher } from "../../ports/files.js";
import type { ModelCard } from "../../ports/model.js";
import type { SandboxPolicy, Shell } from "../../ports/shell.js";
import type { Web } from "../../ports/web.js";
import { Compactor, DEFAULT_COMPACTION } from "../compaction/compactor.js";
import { Conversation } from "../conversation/conversation.js";
import { wholeHistory } from "../conversation/history.js";
import { hasDropped } from "../conversation/pruning.js";
import { modelName } from "../conversation/usage.js";
import { EditDiagnostics } from "../diagnostics/edit-diagnostics.js";
import { sandboxedOwner } from "../diagnostics/server-owner.js";
import { commandHooks } from "../hooks/command-hooks.js";
import { folderRules } from "../hooks/folder-rules.js";
import { jobNews } from "../hooks/job-news.js";
import { notifyHooks } from "../hooks/notify-hooks.js";
import { OutputCheck } from "../hooks/output-schema.js";
import { toolLimits } from "../hooks/tool-limits.js";
import { CostCap } from "../model-call/budget.js";
import { DEFAULT_RETRY, ModelClient } from "../model-call/model-client.js";
import { Gate } from "../permissions/gate.js";
import { SecretMask } from "../permissions/secret-mask.js";
import { PromptBuilder } from "../prompt/prompt-builder.js";
import { standingRules } from "../prompt/rules.js";
import { fail, ok } from "../result.js";
import type { RunHook } from "../run/run-hook.js";
import { RunQueue } from "../run/run-queue.js";
import { askUser } from "../tools/builtin/ask-user.js";
import { TEAM_TOOLS, WEB_TOOLS } from "../tools/builtin/collections.js";
import { recallOutput } from "../tools/builtin/recall-output.js";
import { spawnAgentTeam } from "../tools/builtin/team-tools.js";
import { BuiltinToolBox } from "../tools/builtin/tool-box.js";
import { Commands } from "../tools/commands.js";
import { composeToolBoxes, filterToolBox, optionalTool } from "../tools/compose.js";
import { Jobs } from "../tools/jobs.js";
import { ToolPipeline } from "../tools/pipeline.js";
import { ReadTracker } from "../tools/read-tracker.js";
import type { ToolDeps } from "../tools/tool-deps.js";
import { ToolSelection } from "../tools/tool-selection.js";
import { Tracing } from "../tracing/tracing.js";
import { Agent } from "./agent.js";
import { CacheWarmer } from "./cache-warmer.js";
import { blocksOf } from "./input.js";
import { agentList } from "./named-agents.js";
import type { AgentOptions, AgentPorts, WorkspaceConfig } from "./options.js";
import { CutOffs, ReactLoop } from "./react-loop.js";
import { ReplyRequester } from "./reply-requester.js";
import { delegateTool } from "./subagent.js";
import { ActiveTeammates, type LeadContext } from "./team-runner.js";
import { TurnRunner } from "./turn-runner.js";

const DEFAULT_MAX_ITERATIONS = 200;
/** Where relative paths lead for an agent that was given no folder. */
export const EMPTY_FOLDER = "/nonexistent";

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

/** Builds an agent's gate, tools and hooks, and the pipeline that joins them. It needs no model. */
export function assembleTools(
  ports: AgentPorts & { readonly mask: SecretMask },
  options: Omit<AgentOptions, "model">,
  runs: RunQueue,
  teams?: ToolDeps["teams"],
  editTool: () => ModelCard["editTool"] = () => undefined,
) {
  const { clock, random, validator, allowList, mask, parser, dependencyHosts, pdfReader } = ports;
  const { files = NO_FILES, searcher = NO_SEARCHER, differ = NO_DIFFER, shell = NO_SHELL, web = NO_WEB } = ports;
  const { folder = EMPTY_FOLDER, project = folder, home, restrictReads, hosts, copyOf, name = "lead" } = options;
  const { events, approvals } = runs;
  const { approver = approvals, wordRemedy = () => "", delegator, withoutTools = [] } = options;

  const selection = new ToolSelection(options.onlyTools);
  const rules = { ...options.rules, deny: [...(options.rules?.deny ?? []), ...selection.denyRules] };
  const boundary = boundaryOf(project, options);
  const warn = (text: string) => void events.emit({ kind: "notice", level: "warning", text });
  const place = { folder, project, home, boundary, restrictReads, rules, hosts, copyOf };
  const gate = new Gate(options.mode ?? "workspace", {
    files,
    shell,
    parser,
    dependencyHosts,
    approver,
    allowList,
    mask,
    asker: name,
    ...place,
    wordRemedy,
    warn,
  });

  const jobs = new Jobs(clock, (job) => void events.emit({ kind: "job", job: mask.applyDeep(job) }));
  const commands = new Commands(jobs, shell, clock, gate, warn, options.spillDir);
  const reads = new ReadTracker(() => runs.active?.state.messages.length ?? 0);
  const deps: ToolDeps = { files, searcher, differ, pdfReader, web, random, commands, mask, reads, teams };
  const withheld = [...(ports.web && boundary.network ? [] : WEB_TOOLS), ...(teams ? [] : TEAM_TOOLS)];
  const builtins = new BuiltinToolBox(options.collection ?? "none", deps, withheld, editTool);
  const allTools = composeToolBoxes([builtins, ...(options.toolBoxes ?? [])]);
  const selected = filterToolBox(allTools, (tool) => selection.offers(tool) && !withoutTools.includes(tool));
  const recall = recallOutput(() => (runs.active ? wholeHistory(runs.active.state) : []));
  // An agent without tools may have a model that can't take any.
  const canRecall = () => hasDropped(runs.active?.state) && selected.descriptors().length > 0;
  const tools = composeToolBoxes([selected, optionalTool(recall, canRecall)]);
  const servers = ports.languageServers;
  const owner = sandboxedOwner(project, gate, shell, warn);
  const hookHost = delegator ?? { gate, commands };
  const hooks: RunHook[] = [
    toolLimits(selection, place, gate, parser),
    jobNews(jobs, mask, folder),
    folderRules(files, { ...options, project, folder }),
    ...(options.hooks ? [commandHooks(options.hooks, { ...place, agent: name }, hookHost, mask, parser)] : []),
    // After the user's hooks, one of which may format the file.
    ...(servers ? [new EditDiagnostics({ servers, owner, gate, files, clock, folder })] : []),
    ...(options.runHooks ?? []),
  ];
  const notify = name === "lead" ? options.hooks?.notify : undefined;
  if (notify)
    events.subscribe(notifyHooks(notify, { agent: name, folder, project, home }, { shell, gate, mask, runs, warn }));
  const pipeline = new ToolPipeline(tools, validator, gate, hooks, mask, clock, folder, delegator?.messages);
  return { gate, deps, builtins, tools, hooks, pipeline };
}

function boundaryOf(project: string, { boundary = {}, skills = [], spillDir }: WorkspaceConfig): SandboxPolicy {
  const skillFolders = skills.flatMap(({ path, isCommand }) => (isCommand ? [] : path.slice(0, path.lastIndexOf("/"))));
  const outsideProject = skillFolders.filter((path) => !path.startsWith(`${project}/`));
  return {
    writable: [project, ...(boundary.writable ?? [])],
    readable: [...(boundary.readable ?? []), ...outsideProject, ...(spillDir ? [spillDir] : [])],
    hidden: boundary.hidden ?? [],
    network: boundary.network ?? "by-host",
    ...(boundary.isolated && { isolated: true }),
  };
}

// Stand-ins that refuse, for an agent that is assembled without some port.

const lacking = (port: string) => async () => fail(`this agent was given no ${port}`);
const noFiles = async () => fail({ code: "failed", message: "this agent was given no file system" } as const);

const NO_FILES: FileSystem = {
  realPath: async (path) => ok(path),
  kindOf: async () => undefined,
  list: noFiles,
  read: noFiles,
  scan: noFiles,
  write: noFiles,
  exclusively: (_path, change) => change(),
};
const NO_SEARCHER: Searcher = { search: lacking("searcher") };
const NO_DIFFER: Differ = { hunks: async () => [] };
const NO_SHELL: Shell = {
  sandbox: async () => ({ backend: "none", canBlockNetwork: false, problems: [] }),
  start: lacking("shell"),
};
const NO_WEB: Web = { search: lacking("web access"), fetch: lacking("web access") };
