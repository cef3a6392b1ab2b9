import type { Branches } from "../../../ports/branches.js";
import type { Clock, Randomness } from "../../../ports/clock.js";
import type { TaskExecutor } from "../../../ports/executor.js";
import type { FileSystem } from "../../../ports/files.js";
import type { ModelDirectory, ModelGateway } from "../../../ports/model.js";
import type { Result } from "../../../ports/result.js";
import type { SnapshotStore } from "../../../ports/snapshots.js";
import type { TeamChanges, TeamPlan } from "../../../ports/team.js";
import type { TeamDefinition, TeamStore } from "../../../ports/team-store.js";
import type { Tool, ToolResult } from "../../../ports/tool.js";
import type { Checkpoints } from "../../../ports/undo.js";
import { findAgent } from "../../agent/named-agents.js";
import type { LeadContext, TeamRunner } from "../../agent/team-runner.js";
import { promptsOf, requestOf } from "../../conversation/history.js";
import { modelName } from "../../conversation/usage.js";
import { displayPath } from "../../paths.js";
import type { SecretMask } from "../../permissions/secret-mask.js";
import { fail, ok } from "../../result.js";
import type { Run } from "../../run/run.js";
import { toolError } from "../../tools/results.js";
import { isSamePlan, resolvePlan, withRelativeTargets } from "../plan/plan.js";
import { likelyTestCommand } from "../plan/test-command.js";
import { JobRunner } from "../runtime/job-runner.js";
import { Team } from "../runtime/team.js";
import { coveredAtStart, isRetryable, TeamState } from "../runtime/team-state.js";
import { reportOf } from "./report.js";
import { RunningTeam, resultOf } from "./running-team.js";
import { type OpenTeam, openTeam, teamsIn } from "./stored-teams.js";
import { addsWork, checkChanges } from "./team-changes.js";
import { TeamRun } from "./team-run.js";

const DEFAULT_MAX_PARALLEL = 4;
const MAX_TEAMS_A_TURN = 3;

/** Teammates without a model of their own use `leadModel`. They get `tools` beside the coding tools. */
export type ConnectExecutor = (
  leadModel: ModelGateway,
  notify: (text: string) => void,
  tools: readonly Tool[],
) => Promise<Result<TaskExecutor>>;

export interface TeamPorts {
  readonly clock: Clock;
  readonly random: Randomness;
  readonly mask: SecretMask;
  readonly store: TeamStore;
  readonly snapshots: SnapshotStore;
  readonly models: Pick<ModelDirectory, "find">;
  readonly checkpoints?: Checkpoints;
  /** Where the project's likely test command is looked up. */
  readonly files?: FileSystem;
  readonly branches?: Branches;
  /** A new branch that gets a commit for each task. */
  readonly branch?: string;
  readonly connect: ConnectExecutor;
  readonly maxParallel?: number;
}

/** Starts, resumes and changes teams for an agent. */
export class TeamLead implements TeamRunner {
  readonly #teamsLed = new WeakMap<Run, number>();
  /** Each run's team, until the lead has its report. */
  readonly #running = new WeakMap<Run, RunningTeam>();
  /** The `provider/id` of each model that a plan has named. */
  readonly #models = new Map<string, string>();
  #hasMadeBranch = false;

  constructor(private readonly ports: TeamPorts) {}

  async lead(written: TeamPlan, lead: LeadContext): Promise<ToolResult> {
    const { run } = lead;
    if (run.background) return toolError("A team is running already. Use manage_team to add to it, or to wait for it.");
    const plan = this.ports.mask.applyDeep(withRelativeTargets(written, lead.folder, lead.project));
    const folder = displayPath(lead.folder, lead.project);
    const tasks = resolvePlan(plan, folder);
    if (!tasks.ok) return toolError(tasks.error);
    const models = this.#findModels(plan, lead);
    if (!models.ok) return toolError(models.error);
    const led = this.#teamsLed.get(run) ?? 0;
    if (led >= MAX_TEAMS_A_TURN) return toolError(`A turn may run ${led} teams. Finish the work yourself, or report.`);
    this.#teamsLed.set(run, led + 1);

    const origin = `${run.state.id}/${lead.callId}`;
    const teams = await teamsIn(this.ports.store);
    const ofThisCall = teams.find(({ charter }) => charter.origin === origin);
    if (ofThisCall?.ending) return resultOf(reportOf(ofThisCall));
    const hasThisPlan = ({ charter }: TeamState) => charter.folder === folder && isSamePlan(charter.plan, plan);
    const known = ofThisCall ?? teams.find((team) => team.isResumable && hasThisPlan(team));
    if (known) return this.#resume(known, { retry: retryable(known) }, lead);
    const name = `team-${this.ports.random.id()}`;
    return this.#run(
      name,
      () => this.#create({ name, plan, tasks: tasks.value, folder, origin }, lead),
      undefined,
      lead,
    );
  }

  async manage(written: TeamChanges, lead: LeadContext): Promise<ToolResult> {
    const { run, folder, project, callId } = lead;
    const { tasks: add } = withRelativeTargets({ teammates: [], tasks: written.add ?? [] }, folder, project);
    const changes = this.ports.mask.applyDeep({ ...written, add });
    const models = this.#findModels({ teammates: [], tasks: add }, lead);
    if (!models.ok) return toolError(models.error);

    const running = run.background && this.#running.get(run);
    if (running) {
      const { state } = running.teamRun.team;
      const checked = checkChanges(state, changes, callId);
      if (!checked.ok) return toolError(checked.error);
      if ((await running.teamRun.change(checked.value)) || !addsWork(checked.value)) return running.next();
      await running.finished;
      run.background = undefined;
      return this.#resume(state, changes, lead);
    }
    const isMeant = ({ charter }: TeamState) =>
      changes.team === undefined ? charter.origin.startsWith(`${run.state.id}/`) : charter.name === changes.team;
    const known = (await teamsIn(this.ports.store)).find(isMeant);
    return known
      ? this.#resume(known, changes, lead)
      : toolError("There is no such team. Start one with spawn_agent_team.");
  }

  async #resume(known: TeamState, changes: TeamChanges, lead: LeadContext): Promise<ToolResult> {
    const { name, plan } = known.charter;
    const checked = checkChanges(known, changes, lead.callId);
    if (!checked.ok) return toolError(checked.error);
    if (known.ending && !addsWork(checked.value)) return resultOf(reportOf(known));
    const models = this.#findModels({ ...plan, tasks: known.tasks }, lead);
    return models.ok ? this.#run(name, () => openTeam(this.ports.store, name), changes, lead) : toolError(models.error);
  }

  /** `changes` is absent for a new team. */
  async #run(name: string, open: () => Promise<Result<OpenTeam>>, changes: TeamChanges | undefined, lead: LeadContext) {
    const { run } = lead;
    const { snapshots, mask, checkpoints, branches, maxParallel = DEFAULT_MAX_PARALLEL } = this.ports;
    const warn = (text: string) => void run.warn(text);
    const executor = await this.ports.connect(lead.model.gateway, warn, lead.teammateTools);
    if (!executor.ok) return toolError(executor.error);
    const opened = await open();
    if (!opened.ok) {
      await executor.value.close(name, false);
      return toolError(`The team can't start: ${opened.error}`);
    }

    const { state, log } = opened.value;
    const { runId, goal: prompt } = state.charter;
    // A resumed team records its changes under the run that started it, so that one undo reverts them all.
    const recorder = runId === run.id ? run.recorder : checkpoints?.recordTurn({ runId, prompt }, warn);
    const team = new Team(state, log, snapshots, run, mask);
    const teamRun = new TeamRun(team, new JobRunner(team, executor.value, lead, this.#models), lead, {
      resumed: changes !== undefined,
      maxParallel,
      recorder,
      branches,
      howToResume: run.wordRemedy({ code: "resume_team", team: name, usesQueue: executor.value.usesQueue }),
      onFailure: (task) => running.taskFailed(task),
    });
    const running = new RunningTeam(teamRun, lead, async () => {
      try {
        await this.#claimBranch(team);
        // The journal is read again under its lock, and may have changed since the changes were checked.
        const checked = changes && checkChanges(state, changes, lead.callId);
        if (checked && !checked.ok) team.pauseOnError(checked.error);
        return await team.spans.team(() => teamRun.run(checked?.ok ? checked.value : undefined));
      } finally {
        if (recorder !== run.recorder) await recorder?.end();
        await executor.value.close(name, state.ending !== undefined);
        if (state.ending) await snapshots.discard(name);
        await log.close();
      }
    });
    this.#running.set(run, running);
    return running.next();
  }

  async #claimBranch(team: Team): Promise<void> {
    const { branch } = this.ports;
    if (branch === undefined || team.state.branch === branch) return;
    const isFree = await this.#checkBranch();
    if (isFree.ok) this.#hasMadeBranch = await team.record({ type: "branch", name: branch });
    else team.pauseOnError(isFree.error);
  }

  async #checkBranch(): Promise<Result<void>> {
    const { branch, branches } = this.ports;
    return branch === undefined || !branches || this.#hasMadeBranch ? ok() : branches.checkNew(branch);
  }

  /** Fails if a model or a named agent that the plan needs can't be used. */
  #findModels({ teammates, tasks }: Pick<TeamPlan, "teammates" | "tasks">, { agents }: LeadContext): Result<void> {
    const unknown = teammates.map(({ agent }) => (agent ? findAgent(agents, agent) : ok())).find((found) => !found.ok);
    if (unknown) return unknown;
    const named = [
      ...teammates.flatMap(({ name, agent, model = agents.find((one) => one.name === agent)?.model }) =>
        model ? { model, user: `teammate "${name}"` } : [],
      ),
      ...tasks.flatMap(({ title, models = [] }) => models.map((model) => ({ model, user: `task "${title}"` }))),
    ];
    for (const { model, user } of named) {
      const card = this.ports.models.find(model);
      if (!card.ok) return fail(`The model of ${user} can't be used: ${card.error}`);
      this.#models.set(model, modelName(card.value));
    }
    return ok();
  }

  async #create(
    params: Pick<TeamDefinition, "name" | "plan" | "tasks" | "folder" | "origin">,
    { run, model, folder, project }: LeadContext,
  ): Promise<Result<OpenTeam>> {
    const { snapshots, store, clock, files, branches } = this.ports;
    const isUnchecked = !params.plan.verify && params.tasks.some(({ verify, research }) => !verify && !research);
    const [start, isBranchFree, startBranch, likelyCheck] = await Promise.all([
      snapshots.capture(coveredAtStart(params.folder, params.tasks)),
      this.#checkBranch(),
      branches?.current(),
      isUnchecked && files ? likelyTestCommand(files, folder, project) : undefined,
    ]);
    if (!start.ok) return start;
    if (!isBranchFree.ok) return isBranchFree;
    const log = await store.create(params.name);
    if (!log.ok) return log;
    const prompt = promptsOf(run.state.messages).at(-1);
    const charter = {
      ...params,
      goal: prompt ? requestOf(prompt) : run.state.title,
      model: modelName(model.gateway.card),
      createdAt: clock.now(),
      runId: run.id,
      start: start.value,
      startBranch,
      likelyCheck,
    };
    await snapshots.retain(params.name, start.value);
    const saved = await log.value.append({ version: 2, type: "chartered", charter });
    if (saved.ok) return ok({ state: new TeamState(charter), log: log.value });
    await log.value.close();
    return saved;
  }
}

function retryable({ tasks }: TeamState): number[] {
  return tasks.filter(isRetryable).map(({ index }) => index);
}
