import type { ConversationStore } from "../../../ports/conversation.js";
import type { CheckJob, LeadChannel, TaskExecutor, TaskJob, TaskOutcome, WorkJob } from "../../../ports/executor.js";
import type { ModelGateway } from "../../../ports/model.js";
import type { Result } from "../../../ports/result.js";
import type { SnapshotStore, TreeId, WorkingCopy } from "../../../ports/snapshots.js";
import type { Tool } from "../../../ports/tool.js";
import type { Agent } from "../../agent/agent.js";
import { assembleAgent } from "../../agent/assemble.js";
import { assembleTools } from "../../agent/assemble-tools.js";
import { announce, start } from "../../agent/dispatch.js";
import type { AgentPorts, WorkspaceConfig } from "../../agent/options.js";
import { Conversation } from "../../conversation/conversation.js";
import { isInside, resolvePath } from "../../paths.js";
import { fail, messageOf, ok } from "../../result.js";
import { RunQueue } from "../../run/run-queue.js";
import { toolBoxOf } from "../../tools/compose.js";
import { Tracing } from "../../tracing/tracing.js";
import { changedPaths } from "../merge/merge-checks.js";
import { environmentInCopy, leaseFor } from "./copy-environment.js";
import { filesIn } from "./copy-ports.js";
import { wasRenameRefused } from "./folder-renames.js";
import { failure, STOPPED } from "./outcome.js";
import { SharedPorts } from "./shared-ports.js";
import { boardTool, outcomeTool, runTeammate, type TeammateScope, teammateHook } from "./teammate.js";

const CHECK_TIMEOUT_SECS = 1800;

export interface LocalExecutorOptions {
  readonly ports: AgentPorts;
  /** This machine's rules. Its `mode` limits every job; its `project`, if set, is the user's own tree. */
  readonly workspace: Omit<WorkspaceConfig, "folder">;
  readonly snapshots: SnapshotStore;
  openModel(name: string): Result<ModelGateway>;
  /** Where a team's teammates keep their conversations. */
  conversations(team: string): ConversationStore;
  /** Offered to teammates beside the coding tools. */
  readonly tools?: readonly Tool[];
  /** Executors on one machine have the same one. */
  readonly sharedPorts?: SharedPorts;
}

/** Runs each job in this process, in a copy of the project. */
export class LocalExecutor implements TaskExecutor {
  readonly #leases = new Map<string, WorkingCopy>();
  readonly #sharedPorts: SharedPorts;
  /** The teams whose checks or setup have turned out to rename folders. */
  readonly #renamingTeams = new Set<string>();

  constructor(private readonly options: LocalExecutorOptions) {
    this.#sharedPorts = options.sharedPorts ?? new SharedPorts();
  }

  async execute(job: TaskJob, channel: LeadChannel, signal: AbortSignal): Promise<TaskOutcome> {
    try {
      if (job.kind === "check") return await this.#inCopy(job, channel, signal, (execution) => execution.check(job));
      const model = this.options.openModel(job.model);
      if (!model.ok) return failure("model_failed", model.error);
      return await this.#inCopy(job, channel, signal, (execution) => execution.work(job, model.value));
    } catch (thrown) {
      return failure("internal_error", `indusagi itself failed while running the task: ${messageOf(thrown)}`);
    }
  }

  async acknowledge({ team, id }: Pick<TaskJob, "team" | "id">): Promise<void> {
    const copy = this.#leases.get(`${team}/${id}`);
    this.#leases.delete(`${team}/${id}`);
    await copy?.release();
  }

  /** An unfinished team's leases stay on disk, for when it is resumed. */
  async close(team: string, finished: boolean): Promise<void> {
    for (const key of this.#leases.keys()) if (key.startsWith(`${team}/`)) this.#leases.delete(key);
    this.#renamingTeams.delete(team);
    await (finished ? this.options.snapshots.discard(team) : this.options.snapshots.suspend(team));
  }

  /**
   * Leases the job's copy and runs its setup command, before `run`. If the setup or a check fails because the copy
   * can't rename a folder, the job starts over in one that can.
   */
  async #inCopy(
    job: TaskJob,
    channel: LeadChannel,
    signal: AbortSignal,
    run: (execution: Execution) => Promise<TaskOutcome>,
  ): Promise<TaskOutcome> {
    const { team, id: key, base, tree } = job;
    const { project: original, mode: maxMode = "workspace" } = this.options.workspace;
    const renamesFolders = this.#renamingTeams.has(team);
    const needsNoCopy = job.kind === "work" && job.drafting && original !== undefined;
    const copy = needsNoCopy
      ? ok(projectItself(original, tree))
      : await this.options.snapshots.lease({ ...(await leaseFor(this.options, job)), renamesFolders });
    if (!copy.ok) return failure("invalid_state", copy.error);
    this.#leases.set(`${team}/${key}`, copy.value);
    const folder = await this.#folderIn(copy.value, job.folder);
    if (!folder.ok) return failure("tool_failed", folder.error);
    const limits = needsNoCopy ? ({ maxMode: "read-only" } as const) : { original, maxMode };
    const scope = { copy: copy.value, folder: folder.value, ...limits };
    const execution = new Execution(this.options, this.#sharedPorts, scope, channel, signal);
    const setup = needsNoCopy ? undefined : await execution.setUp(job);
    const outcome = setup ?? (await run(execution));
    const hasFailed = outcome.passed === false && !copy.value.resumed;
    if (hasFailed && (await wasRenameRefused(copy.value, outcome.text))) {
      this.#renamingTeams.add(team);
      await this.acknowledge(job);
      return this.#inCopy(job, channel, signal, run);
    }
    if (job.kind === "check" || setup?.passed !== false) return outcome;
    // If the task's own changes may have broken the setup, its teammate still runs, so that it can fix them.
    return base !== tree || copy.value.resumed ? run(execution) : failure("tool_failed", setup.text);
  }

  /** Untrusted: a tree from another machine could make the working folder a symlink to anywhere. */
  async #folderIn(copy: WorkingCopy, folder: string): Promise<Result<string>> {
    const { root } = copy;
    if (resolvePath(root, folder) === root) return ok(root);
    const files = this.options.ports.files && filesIn(copy, this.options.ports.files);
    const real = await files?.realPath(resolvePath(root, folder));
    if (real?.ok && !isInside(real.value, root)) return fail(`the working folder ${folder} leads out of the project`);
    if (!real) return ok(root);
    if (real.ok && (await files?.kindOf(real.value)) === "directory") return ok(real.value);
    return fail(`the working folder ${folder} isn't in the task's copy. Put a file in it, and run the team again`);
  }
}

/** Stands in for the copy of a job that only reads. */
function projectItself(root: string, tree: TreeId): WorkingCopy {
  const nothing = {
    setUp: async <T>(run: () => Promise<T>) => ok(await run()),
    capture: async () => ok(tree),
    keepLeftovers: async () => ok({ paths: [] }),
    release: async () => {},
  };
  return { root, ready: async () => ok({ readable: [] }), resumed: true, ...nothing };
}

class Execution {
  constructor(
    private readonly options: LocalExecutorOptions,
    private readonly sharedPorts: SharedPorts,
    private readonly scope: TeammateScope,
    private readonly channel: LeadChannel,
    private readonly signal: AbortSignal,
  ) {}

  /** Runs the plan's setup command. It gives an outcome only if that didn't pass. */
  async setUp(job: TaskJob): Promise<TaskOutcome | undefined> {
    const { setup } = job;
    if (!setup) return undefined;
    const run = () => this.#command(job, setup);
    // Nothing that a check leaves is kept, so there is no need to tell what setup made.
    const ran = job.kind === "check" ? ok(await run()) : await this.scope.copy.setUp(run);
    if (!ran.ok) return failure("invalid_state", ran.error);
    const { error, passed, text } = ran.value;
    if (error) return ran.value;
    return passed ? undefined : { text: `The setup command \`${setup}\` failed:\n${text}`, passed: false };
  }

  #environmentFor(job: TaskJob) {
    const { ports, config } = environmentInCopy(this.options, this.scope, job, this.channel);
    const shell = ports.shell && this.sharedPorts.shellFor(ports.shell, job.kind === "check", this.signal);
    return { ports: { ...ports, shell }, config };
  }

  /** Runs a command through the gate, without the user's hooks. */
  async #command(job: TaskJob, command: string): Promise<TaskOutcome> {
    const { channel, signal } = this;
    const { ports, config } = this.#environmentFor(job);
    const tracing = new Tracing(ports.tracer, ports.mask, job.agent);
    const runs = new RunQueue(ports.random, ports.mask, config.wordRemedy ?? (() => ""), tracing);
    const { pipeline, builtins } = assembleTools(ports, { ...config, hooks: undefined }, runs);
    const run = runs.create(Conversation.fresh(ports.random.id()));
    const input = { command, timeout_secs: CHECK_TIMEOUT_SECS };
    const call = { kind: "tool_call", id: `call_${run.id}`, name: "run_command", input } as const;
    return runs.schedule(run, { signal, onEvent: channel.emit }, async () => {
      const result = await start(run, call, pipeline).finally(() => builtins.stopCommands());
      await announce(run, call, result);
      if (signal.aborted) return STOPPED;
      if (result.detail?.kind !== "command") return failure("tool_failed", result.output);
      return { text: result.output, passed: !result.isError };
    });
  }

  async check(job: CheckJob): Promise<TaskOutcome> {
    const { snapshots } = this.options;
    const outcome = await this.#command(job, job.command);
    if (!outcome.passed || job.base === job.tree) return outcome;
    const landing = await changedPaths(snapshots, job.base, job.tree);
    if (!landing.ok) return failure("invalid_state", landing.error);
    const after = await this.scope.copy.capture(landing.value);
    const changed = after.ok ? await changedPaths(snapshots, job.tree, after.value) : after;
    const rewritten = changed.ok ? changed.value.filter((path) => landing.value.includes(path)) : [];
    const text = `It passed only after rewriting ${rewritten.join(", ")}. Run it yourself, and keep its changes.`;
    return rewritten.length === 0 ? outcome : { passed: false, text };
  }

  async work(job: WorkJob, model: ModelGateway): Promise<TaskOutcome> {
    const { scope, channel, signal } = this;
    const conversation = await this.#conversationFor(job);
    if (!conversation.ok) return failure("invalid_state", conversation.error);
    const { ports, config } = this.#environmentFor(job);
    const agent: Agent = assembleAgent(ports, {
      ...config,
      ...job.limits,
      delegates: false,
      cacheGroup: job.team,
      ...(job.persona && { system: { preamble: job.persona.prompt } }),
      onlyTools: job.persona?.tools && [...job.persona.tools, "team_board", outcomeTool.name],
      model,
      conversation: conversation.value,
      toolBoxes: [toolBoxOf([boardTool(channel), outcomeTool, ...(this.options.tools ?? [])])],
      runHooks: [teammateHook(job, channel, scope, () => agent.gate)],
    });
    return runTeammate(agent, job, scope, channel, signal).finally(() => agent.close());
  }

  async #conversationFor({ team, task, candidate }: WorkJob): Promise<Result<Conversation>> {
    const store = this.options.conversations(team);
    const id = candidate ? `task-${task}-candidate-${candidate}` : `task-${task}-work`;
    const opened = await store.open(id);
    if (opened.ok) return ok(Conversation.resumed(opened.value.state, opened.value.log));
    const created = opened.error.kind === "missing" ? await store.create(id) : opened;
    return created.ok ? ok(Conversation.fresh(id, created.value.log)) : fail(created.error.message);
  }
}
