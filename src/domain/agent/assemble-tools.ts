import type { Differ, FileSystem, Searcher } from "../../ports/files.js";
import type { ModelCard } from "../../ports/model.js";
import type { SandboxPolicy, Shell } from "../../ports/shell.js";
import type { Web } from "../../ports/web.js";
import { wholeHistory } from "../conversation/history.js";
import { hasDropped } from "../conversation/pruning.js";
import { EditDiagnostics } from "../diagnostics/edit-diagnostics.js";
import { sandboxedOwner } from "../diagnostics/server-owner.js";
import { commandHooks } from "../hooks/command-hooks.js";
import { folderRules } from "../hooks/folder-rules.js";
import { jobNews } from "../hooks/job-news.js";
import { notifyHooks } from "../hooks/notify-hooks.js";
import { toolLimits } from "../hooks/tool-limits.js";
import { Gate } from "../permissions/gate.js";
import type { SecretMask } from "../permissions/secret-mask.js";
import { fail, ok } from "../result.js";
import type { RunHook } from "../run/run-hook.js";
import type { RunQueue } from "../run/run-queue.js";
import { TEAM_TOOLS, WEB_TOOLS } from "../tools/builtin/collections.js";
import { recallOutput } from "../tools/builtin/recall-output.js";
import { BuiltinToolBox } from "../tools/builtin/tool-box.js";
import { Commands } from "../tools/commands.js";
import { composeToolBoxes, filterToolBox, optionalTool } from "../tools/compose.js";
import { Jobs } from "../tools/jobs.js";
import { ToolPipeline } from "../tools/pipeline.js";
import { ReadTracker } from "../tools/read-tracker.js";
import type { ToolDeps } from "../tools/tool-deps.js";
import { ToolSelection } from "../tools/tool-selection.js";
import type { AgentOptions, AgentPorts, WorkspaceConfig } from "./options.js";

/** Where relative paths lead for an agent that was given no folder. */
export const EMPTY_FOLDER = "/nonexistent";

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
  const recall = recallOutput(() => (runs.active ? wholeHistory(runs.active.state) : []), { gate, mask });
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
