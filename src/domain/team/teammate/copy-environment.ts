import type { LeadChannel, TaskJob } from "../../../ports/executor.js";
import type { FileSystem } from "../../../ports/files.js";
import type { SandboxPolicy } from "../../../ports/shell.js";
import type { Lease } from "../../../ports/snapshots.js";
import type { AgentPorts, WorkspaceConfig } from "../../agent/options.js";
import { displayPath, foldersDown, isInside, resolvePath } from "../../paths.js";
import { narrower } from "../../permissions/policy.js";
import { SecretMask } from "../../permissions/secret-mask.js";
import { standingRules } from "../../prompt/rules.js";
import { canEnterViews, filesIn, searcherIn, shellIn } from "./copy-ports.js";
import { unreadableFiles, withLeadsLimits } from "./lead-limits.js";
import type { TeammateScope } from "./teammate.js";

interface Machine {
  readonly ports: AgentPorts;
  readonly workspace: Omit<WorkspaceConfig, "folder">;
}

/** The lease of a job's copy. A teammate may start thinking before its copy is ready. */
export async function leaseFor(machine: Machine, job: TaskJob): Promise<Lease> {
  const { team, id: key, base, tree, projectName: name, ignoreRules, carry } = job;
  const mayMount = machine.workspace.project !== undefined && (await canEnterViews(machine.ports));
  const inBackground = job.kind === "work" && job.setup === undefined;
  return { team, key, base, tree, name, ignoreRules, carry, mayMount, inBackground, isHidden: hiddenBy(machine, job) };
}

/** This machine's ports and rules, moved into the copy. Undo doesn't record a copy, and a teammate leads no team. */
export function environmentInCopy(machine: Machine, scope: TeammateScope, job: TaskJob, channel: LeadChannel) {
  const { ports, workspace } = machine;
  const { copy, folder, original, maxMode } = scope;
  const { files, searcher, shell } = ports;
  const copyOf = original === copy.root ? undefined : original;
  const boundary = copyOf === undefined ? (workspace.boundary ?? {}) : movedBoundary(workspace, copyOf, copy.root);
  return {
    ports: {
      ...ports,
      mask: ports.mask ?? new SecretMask(),
      files: files && filesIn(copy, files),
      searcher: searcher && searcherIn(copy, searcher),
      shell: shell && shellIn(copy, shell, original),
      checkpoints: undefined,
      teamLeader: undefined,
    },
    config: {
      ...workspace,
      folder,
      project: copy.root,
      copyOf,
      boundary: withLeadsLimits(boundary, job.sandbox, { ...workspace, project: copy.root }),
      rules: rulesOf(machine, job),
      readStandingRules: files && (() => rulesForAll(machine, scope, job, files)),
      // Every teammate has the same system prompt, and the state of the user's repository isn't that of a copy.
      omitsPlace: true,
      describeRepository: undefined,
      mode: narrower(job.mode, maxMode),
      collection: "coding",
      name: job.agent,
      approver: channel,
      budget: channel,
    },
  } as const;
}

function rulesOf({ workspace }: Machine, job: TaskJob) {
  const withLeads = (list: "ask" | "deny") => [...(workspace.rules?.[list] ?? []), ...(job.rules?.[list] ?? [])];
  return { ...workspace.rules, ask: withLeads("ask"), deny: withLeads("deny") };
}

/**
 * Reads the rule files from the user's tree, so that the first request needn't wait for the copy. A worker has only
 * the copy, whose files it names by relative paths, which are the same in every copy.
 */
async function rulesForAll(machine: Machine, { copy, folder }: TeammateScope, job: TaskJob, files: FileSystem) {
  const { workspace } = machine;
  const { project = copy.root } = workspace;
  const place = { project, folder: resolvePath(project, displayPath(folder, copy.root)) };
  const boundary = withLeadsLimits(workspace.boundary ?? {}, job.sandbox, { ...workspace, project });
  const sources = { ...workspace, ...place, boundary, rules: rulesOf(machine, job) };
  if (workspace.project !== undefined) return standingRules(files, sources);
  const toRoot = "../".repeat(foldersDown(copy.root, folder).length - 1);
  return (await standingRules(filesIn(copy, files), sources)).replaceAll(`${copy.root}/`, toRoot);
}

/**
 * For a copy that isn't mounted. The user's tree is hidden, so that a path that leads back there fails, and no check
 * passes on the user's files. A project that holds the home folder stays readable, since toolchains live there.
 */
function movedBoundary({ boundary = {}, home }: Machine["workspace"], original: string, root: string) {
  const outside = (paths: readonly string[] = []) => paths.filter((path) => !isInside(path, original));
  const { hidden = [] } = boundary;
  const inCopy = hidden.filter((path) => isInside(path, original)).map((path) => root + path.slice(original.length));
  const staysReadable = home !== undefined && isInside(home, original);
  return {
    ...boundary,
    writable: outside(boundary.writable),
    readable: staysReadable ? [...(boundary.readable ?? []), original] : outside(boundary.readable),
    hidden: [...hidden, ...inCopy, ...(staysReadable ? [] : [original])],
  } satisfies Partial<SandboxPolicy>;
}

/** Whether a file of the project, given by its relative path, is one that the teammate may not read. */
function hiddenBy(machine: Machine, job: TaskJob): (path: string) => boolean {
  const { project = "/project", home, boundary = {} } = machine.workspace;
  const place = { project, folder: resolvePath(project, job.folder), home };
  const { ask, deny } = rulesOf(machine, job);
  return unreadableFiles([...deny, ...ask], withLeadsLimits(boundary, job.sandbox, place).hidden ?? [], place);
}
