import type { ConversationStore } from "../../../ports/conversation.js";
import type { RunError } from "../../../ports/events.js";
import type { CheckJob, LeadChannel, TaskExecutor, TaskJob, TaskOutcome, WorkJob } from "../../../ports/executor.js";
import type { ModelDirectory, ModelGateway } from "../../../ports/model.js";
import type { Result } from "../../../ports/result.js";
import type { SnapshotStore, WorkingCopy } from "../../../ports/snapshots.js";
import { ABORTED } from "../../abort.js";
import type { Agent } from "../../agent/agent.js";
import { assembleAgent } from "../../agent/assemble.js";
import type { AgentOptions, AgentPorts, WorkspaceConfig } from "../../agent/options.js";
import { Conversation } from "../../conversation/conversation.js";
import { modelName } from "../../conversation/usage.js";
import { isInside, resolvePath } from "../../paths.js";
import { narrower } from "../../permissions/policy.js";
import { fail, messageOf, ok } from "../../result.js";
import { toolBoxOf } from "../../tools/compose.js";
import { shellInCopy } from "./copy-shell.js";
import { boardTool, teammateHook } from "./teammate.js";
import { doWork } from "./teammate-work.js";

const CHECK_TIMEOUT_SECS = 1800;

export interface LocalExecutorOptions {
  readonly ports: AgentPorts;
  /** This machine's rules. Its `mode` is a ceiling on every order; its `project`, if set, is the user's own tree. */
  readonly workspace: Omit<WorkspaceConfig, "folder">;
  readonly snapshots: SnapshotStore;
  openModel(name: string): Result<ModelGateway>;
  /** Where a team's teammates keep their conversations. */
  conversations(team: string): ConversationStore;
}

/** What an order is carried out with. */
interface Assignment {
  readonly copy: WorkingCopy;
  readonly options: AgentOptions & { readonly folder: string };
  readonly link: LeadChannel;
  readonly signal: AbortSignal;
}

/** Runs each order in this process, as an agent in a copy of the project. */
export class LocalExecutor implements TaskExecutor {
  readonly #leases = new Map<string, WorkingCopy>();

  constructor(private readonly parts: LocalExecutorOptions) {}

  async execute(order: TaskJob, link: LeadChannel, signal: AbortSignal): Promise<TaskOutcome> {
    try {
      const model = this.parts.openModel(order.model);
      if (!model.ok) return failure("model_failed", model.error);
      const { team, id: key, base, tree, projectName: name, ignoreRules } = order;
      const copy = await this.parts.snapshots.lease({ team, key, base, tree, name, ignoreRules });
      if (!copy.ok) return failure("invalid_state", copy.error);
      this.#leases.set(`${team}/${key}`, copy.value);
      const folder = await this.#folderIn(copy.value.root, order.folder);
      if (!folder.ok) return failure("tool_failed", folder.error);
      const options = { ...this.#rulesFor(order, link, copy.value), folder: folder.value, model: model.value };
      const assignment = { copy: copy.value, options, link, signal };

      if (order.setup && copy.value.bare) {
        const setup = await this.#command(order.setup, assignment);
        if (setup.error) return setup;
        if (!setup.passed) return failure("tool_failed", `The setup command \`${order.setup}\` failed:\n${setup.text}`);
        await copy.value.markPrepared();
      }
      return await (order.kind === "check" ? this.#check(order, assignment) : this.#work(order, assignment));
    } catch (thrown) {
      return failure("model_failed", `the teammate crashed: ${messageOf(thrown)}`);
    }
  }

  async acknowledge({ team, id }: Pick<TaskJob, "team" | "id">): Promise<void> {
    const copy = this.#leases.get(`${team}/${id}`);
    this.#leases.delete(`${team}/${id}`);
    await copy?.release();
  }

  /** An unfinished team's leases stay on disk, for its next sitting. */
  async close(team: string, finished: boolean): Promise<void> {
    for (const key of this.#leases.keys()) if (key.startsWith(`${team}/`)) this.#leases.delete(key);
    if (finished) await this.parts.snapshots.discard(team);
  }

  /** A tree from another machine could make the working folder a link to anywhere. */
  async #folderIn(root: string, folder: string): Promise<Result<string>> {
    const { files } = this.parts.ports;
    const real = await files?.realPath(resolvePath(root, folder));
    if (real?.ok && !isInside(real.value, root)) return fail(`the working folder ${folder} leads out of the project`);
    if (!real) return ok(root);
    if (real.ok && (await files?.kindOf(real.value)) === "directory") return ok(real.value);
    return fail(`the working folder ${folder} isn't in the task's copy. Put a file in it, and run the team again`);
  }

  #rulesFor(order: TaskJob, link: LeadChannel, copy: WorkingCopy): Omit<AgentOptions, "folder" | "model"> {
    const { workspace } = this.parts;
    const { boundary, project: original, mode: ceiling = "workspace" } = workspace;
    const others = (boundary?.writable ?? []).filter((path) => original === undefined || !isInside(path, original));
    const readable = [...(boundary?.readable ?? []), ...copy.readable, ...(original === undefined ? [] : [original])];
    return {
      ...workspace,
      project: copy.root,
      boundary: { ...boundary, writable: others, readable },
      mode: narrower(order.mode, ceiling),
      collection: "coding",
      name: order.agent,
      approver: link,
      budget: link,
    };
  }

  /** A copy is not the user's tree, so undo doesn't record it; and a teammate leads no team. */
  #assemble({ root }: WorkingCopy, options: AgentOptions): Agent {
    const { ports, workspace } = this.parts;
    const from = workspace.project;
    const shell = ports.shell && from !== undefined ? shellInCopy(ports.shell, { from, to: root }) : ports.shell;
    return assembleAgent({ ...ports, shell, checkpoints: undefined, teamLeader: undefined }, options);
  }

  async #command(command: string, { copy, options, link, signal }: Assignment): Promise<TaskOutcome> {
    const agent = this.#assemble(copy, { ...options, hooks: undefined });
    const input = { command, timeout_secs: CHECK_TIMEOUT_SECS };
    const result = await agent
      .callTool("run_command", input, { signal, onEvent: link.emit })
      .finally(() => agent.close());
    if (signal.aborted) return failure(ABORTED.kind, ABORTED.message);
    if (result.detail?.kind !== "command") return failure("tool_failed", result.output);
    return { text: result.output, passed: !result.isError };
  }

  async #check(order: CheckJob, assignment: Assignment): Promise<TaskOutcome> {
    const { snapshots } = this.parts;
    const outcome = await this.#command(order.command, assignment);
    if (!outcome.passed || order.base === order.tree) return outcome;
    const landing = await snapshots.changes(order.base, order.tree);
    if (!landing.ok) return failure("invalid_state", landing.error);
    const files = landing.value.map(({ path }) => path);
    const after = await assignment.copy.capture(files);
    const changes = after.ok ? await snapshots.changes(order.tree, after.value) : after;
    const rewritten = changes.ok ? changes.value.flatMap(({ path }) => (files.includes(path) ? path : [])) : [];
    if (rewritten.length === 0) return outcome;
    return {
      passed: false,
      text: `It passed only after rewriting ${rewritten.join(", ")}. Run it yourself, and keep its changes.`,
    };
  }

  async #work(order: WorkJob, { copy, options, link, signal }: Assignment): Promise<TaskOutcome> {
    const conversation = await this.#conversationFor(order);
    if (!conversation.ok) return failure("invalid_state", conversation.error);
    const { project: original, mode: ceiling = "workspace" } = this.parts.workspace;
    const agent: Agent = this.#assemble(copy, {
      ...options,
      ...order.limits,
      conversation: conversation.value,
      toolBoxes: [toolBoxOf([boardTool(link)])],
      runHooks: [teammateHook(order, link, { root: copy.root, original, ceiling, gate: () => agent.gate })],
    });
    return doWork(order, { agent, copy, folder: options.folder }, link, signal).finally(() => agent.close());
  }

  async #conversationFor({ team, task }: WorkJob): Promise<Result<Conversation>> {
    const store = this.parts.conversations(team);
    const id = `task-${task}-work`;
    const opened = await store.open(id);
    if (opened.ok) return ok(Conversation.resumed(opened.value.state, opened.value.log));
    const created = opened.error.kind === "missing" ? await store.create(id) : opened;
    return created.ok ? ok(Conversation.fresh(id, created.value.log)) : fail(created.error.message);
  }
}

function failure(kind: RunError["kind"], message: string): TaskOutcome {
  return { text: "", error: { kind, message } };
}

/** Opens models by name. The lead's own gateway serves its name, since it may be one that no directory knows. */
export function modelOpener(models: ModelDirectory, lead?: ModelGateway): LocalExecutorOptions["openModel"] {
  return (name) => {
    if (lead && name === modelName(lead.card)) return ok(lead);
    const card = models.find(name);
    return card.ok ? ok(models.open(card.value)) : card;
  };
}
