import { resolve } from "node:path";
import { columns } from "../../adapters/repl/columns.js";
import { commandLineRemedy } from "../../adapters/repl/remedies.js";
import { readCheckedJson } from "../../adapters/settings/json-file.js";
import { displayPath } from "../../domain/paths.js";
import { fail, ok } from "../../domain/result.js";
import { reportOf } from "../../domain/team/lead/report.js";
import { runPlan } from "../../domain/team/lead/run-plan.js";
import { dropTeam, teamsIn } from "../../domain/team/lead/stored-teams.js";
import { resolvePlan, withRelativeTargets } from "../../domain/team/plan/plan.js";
import type { TeamState } from "../../domain/team/runtime/team-state.js";
import { formatCost, formatDuration } from "../../domain/text/amounts.js";
import { oneLine } from "../../domain/text/clip.js";
import { PLAN_SCHEMA } from "../../ports/plan-schema.js";
import type { Result } from "../../ports/result.js";
import type { TeamPlan } from "../../ports/team.js";
import { type AgentDeps, badUsage, fault, type Stop } from "../boot/context.js";
import { NO_CREDENTIAL } from "../boot/model-choice.js";
import type { Resolved } from "../container/module.js";
import { TOKENS as T } from "../container/tokens.js";
import { showRun } from "../runners/one-shot.js";
import { defineRunner, type Outcome } from "../runners/runner.js";

const NEEDS = {
  invocation: T.Invocation,
  signal: T.Signal,
  notices: T.Notices,
  paths: T.Paths,
  settings: T.Settings,
  chosen: T.ChosenModel,
  models: T.Models,
  clock: T.Clock,
  validator: T.Validator,
  loadStore: T.TeamStore,
  loadSnapshots: T.Snapshots,
  loadView: T.View,
  makeAgent: T.MakeAgent,
  maskStoredSecrets: T.MaskStoredSecrets,
  print: T.Print,
};
type Deps = Resolved<typeof NEEDS>;

interface TeamRequest {
  readonly plan: TeamPlan;
  readonly goal: string;
  readonly overrides?: AgentDeps;
}

export const runner = defineRunner(NEEDS, async (deps) => {
  const { invocation, settings, chosen, signal } = deps;
  const [verb, word] = invocation.positionals;
  if (verb === "list") return list(deps);
  if (verb === "drop") return drop(deps, word);
  if (invocation.flags["no-tools"] || settings.tools?.collection === "read-only")
    return badUsage("Teams need the coding tools. Pass --tools all, without --no-tools.");
  const request = await (verb === "run" ? fromFile(deps, word) : fromJournal(deps, word));
  if (!request.ok) return request.error;
  const { plan, goal, overrides } = request.value;
  const needsLeadModel = plan.teammates.some(({ model, require_plan_approval }) => !model || require_plan_approval);
  if (chosen.choice === "keyless" && !overrides?.model && needsLeadModel) return fault(NO_CREDENTIAL);

  await deps.maskStoredSecrets();
  const agent = deps.makeAgent({ collection: "all", ...overrides });
  const report = await runPlan(agent, plan, { ...showRun(agent, await deps.loadView(), signal), goal });
  if (!report.ok) return fault(report.error);
  await deps.print(JSON.stringify(report.value, null, 2));
  return report.value.status === "completed" ? 0 : 1;
});

async function fromFile({ paths, validator }: Deps, file: string | undefined): Promise<Result<TeamRequest, Stop>> {
  if (file === undefined) return fail(badUsage("Name the plan: indusagi team run <plan.json>"));
  const { folder, project } = paths;
  const read = await readCheckedJson(resolve(folder, file), PLAN_SCHEMA, validator);
  if (!read.ok) return fail(badUsage(read.error));
  const plan = read.value as TeamPlan;
  const checked = resolvePlan(withRelativeTargets(plan, folder, project), displayPath(folder, project));
  return checked.ok ? ok({ plan, goal: `Carry out the plan in ${file}.` }) : fail(badUsage(checked.error));
}

/** A team goes on in its own folder, and with its own model unless a flag names another. */
async function fromJournal(deps: Deps, name: string | undefined): Promise<Result<TeamRequest, Stop>> {
  const { paths, chosen, models } = deps;
  const team = await unfinished(deps, name);
  if (!team.ok) return team;
  const { plan, goal, folder, model } = team.value.charter;
  const card = chosen.choice === "named" ? undefined : models.find(model);
  const overrides = { folder: resolve(paths.project, folder), ...(card?.ok && { model: models.open(card.value) }) };
  return ok({ plan, goal, overrides });
}

/** Without a name, the latest. */
async function unfinished(deps: Deps, name: string | undefined): Promise<Result<TeamState, Stop>> {
  const teams = await teamsOf(deps);
  const team = teams.find(({ charter, isResumable }) => (name === undefined ? isResumable : charter.name === name));
  if (team?.isResumable) return ok(team);
  const problem = team ? `${name} has finished` : `this project has no unfinished team${name ? ` named ${name}` : ""}`;
  return fail(fault(`${problem}. See: indusagi team list`));
}

async function drop(deps: Deps, name: string | undefined): Outcome {
  if (name === undefined) return badUsage("Name the team: indusagi team drop <name>. See: indusagi team list");
  const team = await unfinished(deps, name);
  if (!team.ok) return team.error;
  const report = await dropTeam(name, await deps.loadStore(), await deps.loadSnapshots(), commandLineRemedy);
  return report.ok ? deps.print(JSON.stringify(report.value, null, 2)) : fault(report.error);
}

async function list(deps: Deps): Outcome {
  const rows = (await teamsOf(deps)).map((team) => {
    const { team_name, status, tasks_completed, total_tasks, total_cost } = reportOf(team);
    const { createdAt, goal } = team.charter;
    const state = team.ending ? status : "unfinished";
    const age = `${formatDuration(deps.clock.now() - createdAt)} ago`;
    const progress = `${tasks_completed}/${total_tasks} tasks`;
    return [team_name, state, progress, formatCost(total_cost), age, oneLine(goal, 60)];
  });
  return deps.print(columns(rows) || "No teams in this project.");
}

/** The user hears of damaged journals here, and not each time a model starts a team. */
async function teamsOf({ loadStore, notices }: Deps) {
  return teamsIn(await loadStore(notices.post));
}
