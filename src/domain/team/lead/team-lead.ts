import type { Clock, Randomness } from "../../../ports/clock.js";
import type { TaskExecutor } from "../../../ports/executor.js";
import type { ModelDirectory, ModelGateway } from "../../../ports/model.js";
import type { Result } from "../../../ports/result.js";
import type { SnapshotStore } from "../../../ports/snapshots.js";
import type { TeamPlan, TeamReport } from "../../../ports/team.js";
import type { TeamStore } from "../../../ports/team-store.js";
import type { ToolResult } from "../../../ports/tool.js";
import type { Checkpoints } from "../../../ports/undo.js";
import type { LeadContext, TeamRunner } from "../../agent/team-runner.js";
import { promptsOf, requestOf } from "../../conversation/history.js";
import { modelName } from "../../conversation/usage.js";
import { displayPath } from "../../paths.js";
import type { SecretMask } from "../../permissions/secret-mask.js";
import { fail, ok } from "../../result.js";
import type { Run } from "../../run/run.js";
import { clipMiddle } from "../../text/clip.js";
import { toolError } from "../../tools/results.js";
import { type PlannedTask, resolvePlan, withRelativeTargets } from "../plan/plan.js";
import { JobRunner } from "../runtime/job-runner.js";
import { Team } from "../runtime/team.js";
import { coveredAtStart, TeamState } from "../runtime/team-state.js";
import { reportOf } from "./report.js";
import { runTeam } from "./run-team.js";
import { type OpenTeam, openTeam, teamsIn } from "./stored-teams.js";

const DEFAULT_MAX_PARALLEL = 4;
const MAX_TEAMS_A_TURN = 3;
/** Shared among the tasks' notes and reasons, in the report that the lead's model reads. */
const MAX_REPORTED_CHARS = 16_000;

export interface TeamPorts {
  readonly clock: Clock;
  readonly random: Randomness;
  readonly mask: SecretMask;
  readonly store: TeamStore;
  readonly snapshots: SnapshotStore;
  readonly models: Pick<ModelDirectory, "find">;
  readonly checkpoints?: Checkpoints;
  /** Teammates without a model of their own use `leadModel`. */
  connect(leadModel: ModelGateway, notify: (text: string) => void): Promise<Result<TaskExecutor>>;
  readonly maxParallel?: number;
}

/** Starts and resumes teams for an agent. */
export class TeamLead implements TeamRunner {
  readonly #teamsLed = new WeakMap<Run, number>();

  constructor(private readonly ports: TeamPorts) {}

  async lead(written: TeamPlan, lead: LeadContext): Promise<ToolResult> {
    const { run } = lead;
    const { store, snapshots, mask, random, checkpoints, maxParallel = DEFAULT_MAX_PARALLEL } = this.ports;
    const plan = mask.applyDeep(withRelativeTargets(written, lead.folder, lead.project));
    const folder = displayPath(lead.folder, lead.project);
    const checked = resolvePlan(plan, folder);
    if (!checked.ok) return toolError(checked.error);
    const models = this.#teammateModels(plan);
    if (!models.ok) return toolError(models.error);
    const led = this.#teamsLed.get(run) ?? 0;
    if (led >= MAX_TEAMS_A_TURN) return toolError(`A turn may run ${led} teams. Finish the work yourself, or report.`);
    this.#teamsLed.set(run, led + 1);

    const origin = `${run.state.id}/${lead.callId}`;
    const teams = await teamsIn(store);
    const ofThisCall = teams.find(({ charter }) => charter.origin === origin);
    if (ofThisCall?.ending) return resultOf(reportOf(ofThisCall));
    const hasThisPlan = ({ charter }: TeamState) =>
      charter.folder === folder && JSON.stringify(charter.plan) === JSON.stringify(plan);
    const known = ofThisCall ?? teams.find((team) => team.isResumable && hasThisPlan(team));

    const warn = (text: string) => void run.warn(text);
    const executor = await this.ports.connect(lead.model.gateway, warn);
    if (!executor.ok) return toolError(executor.error);
    const name = known?.charter.name ?? `team-${random.id()}`;
    const opened = known
      ? await openTeam(store, name)
      : await this.#create({ name, plan, folder, origin }, checked.value, lead);
    if (!opened.ok) {
      await executor.value.close(name, false);
      return toolError(`The team can't start: ${opened.error}`);
    }

    const { state, log } = opened.value;
    const { runId, goal: prompt } = state.charter;
    // A resumed team records its changes under the run that started it, so that one undo reverts them all.
    const recorder = runId === run.id ? run.recorder : checkpoints?.recordTurn({ runId, prompt }, warn);
    const team = new Team(state, log, snapshots, run, mask);
    const jobs = new JobRunner(team, executor.value, lead, models.value);
    const howToResume = run.wordRemedy({ code: "resume_team", team: name, usesQueue: executor.value.usesQueue });
    const options = { resumed: known !== undefined, maxParallel, recorder, howToResume };
    try {
      return resultOf(await runTeam(team, jobs, lead, options));
    } finally {
      if (recorder !== run.recorder) await recorder?.end();
      await executor.value.close(name, state.ending !== undefined);
      if (state.ending) await snapshots.discard(name);
      await log.close();
    }
  }

  #teammateModels({ teammates }: TeamPlan): Result<Map<string, string>> {
    const models = new Map<string, string>();
    for (const { name, model } of teammates) {
      const card = model ? this.ports.models.find(model) : undefined;
      if (card && !card.ok) return fail(`The model of teammate "${name}" can't be used: ${card.error}`);
      if (card) models.set(name, modelName(card.value));
    }
    return ok(models);
  }

  async #create(
    params: { name: string; plan: TeamPlan; folder: string; origin: string },
    tasks: readonly PlannedTask[],
    { run, model }: LeadContext,
  ): Promise<Result<OpenTeam>> {
    const { snapshots, store, clock } = this.ports;
    const start = await snapshots.capture(coveredAtStart(params.folder, tasks));
    if (!start.ok) return start;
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
    };
    await snapshots.retain(params.name, start.value);
    const saved = await log.value.append({ version: 1, type: "chartered", charter });
    if (saved.ok) return ok({ state: new TeamState(charter, tasks), log: log.value });
    await log.value.close();
    return saved;
  }
}

function resultOf(report: TeamReport): ToolResult {
  const share = Math.max(Math.floor(MAX_REPORTED_CHARS / report.total_tasks), 100);
  const tasks = report.tasks.map(({ notes, reason, ...task }) => ({
    ...task,
    notes: clipMiddle(notes, share),
    reason: reason && clipMiddle(reason, share),
  }));
  return { output: JSON.stringify({ ...report, tasks }), isError: report.status !== "completed" };
}
