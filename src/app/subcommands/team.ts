import { resolve } from "node:path";
import { columns } from "../../adapters/repl/columns.js";
import { commandLineRemedy } from "../../adapters/repl/remedies.js";
import { journalTeamStore } from "../../adapters/stores/teams/journal-team-store.js";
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
import { type AgentDeps, type BootContext, badUsage, fault, type Stop } from "../boot/context.js";
import { NO_CREDENTIAL } from "../boot/model-choice.js";
import { readCheckedJson } from "../checked-json.js";
import { teamsFolder } from "../container/project-module.js";
import { TOKENS } from "../container/tokens.js";
import { showRun } from "../runners/one-shot.js";
import { maskStoredSecrets } from "../runners/open-agent.js";
import { print } from "../runners/print.js";
import type { CommandHandler } from "../runners/runner.js";

interface Job {
  readonly plan: TeamPlan;
  readonly goal: string;
  readonly deps: AgentDeps;
}

export const handle: CommandHandler = async (context) => {
  const [verb, word] = context.invocation.positionals;
  if (verb === "list") return list(context);
  if (verb === "drop") return drop(context, word);
  if (context.invocation.flags["no-tools"] || context.settings.tools?.collection === "read-only")
    return badUsage("Teams need the coding tools. Pass --tools all, without --no-tools.");
  const job = await (verb === "run" ? fromFile(context, word) : fromJournal(context, word));
  if (!job.ok) return job.error;
  const { plan, goal, deps } = job.value;
  const needsLeadModel = plan.teammates.some(({ model, require_plan_approval }) => !model || require_plan_approval);
  if (context.modelChoice === "keyless" && !deps.model && needsLeadModel) return fault(NO_CREDENTIAL);

  await maskStoredSecrets(context);
  const agent = context.makeAgent({ collection: "all", ...deps });
  const report = await runPlan(agent, plan, { ...(await showRun(agent, context)), goal });
  if (!report.ok) return fault(report.error);
  await print(context, JSON.stringify(report.value, null, 2));
  return report.value.status === "completed" ? 0 : 1;
};

async function fromFile(
  { container, cwd, project }: BootContext,
  file: string | undefined,
): Promise<Result<Job, Stop>> {
  if (file === undefined) return fail(badUsage("Name the plan: indusagi team run <plan.json>"));
  const read = await readCheckedJson(resolve(cwd, file), PLAN_SCHEMA, container.get(TOKENS.Validator));
  if (!read.ok) return fail(badUsage(read.error));
  const plan = read.value as TeamPlan;
  const checked = resolvePlan(withRelativeTargets(plan, cwd, project), displayPath(cwd, project));
  return checked.ok ? ok({ plan, goal: `Carry out the plan in ${file}.`, deps: {} }) : fail(badUsage(checked.error));
}

/** A team goes on in its own folder, and with its own model unless a flag names another. */
async function fromJournal(context: BootContext, name: string | undefined): Promise<Result<Job, Stop>> {
  const { container, project, modelChoice } = context;
  const team = await unfinished(context, name);
  if (!team.ok) return team;
  const { plan, goal, folder, model } = team.value.charter;
  const models = container.get(TOKENS.Models);
  const card = modelChoice === "named" ? undefined : models.find(model);
  return ok({
    plan,
    goal,
    deps: { folder: resolve(project, folder), ...(card?.ok && { model: models.open(card.value) }) },
  });
}

/** Without a name, the latest. */
async function unfinished(context: BootContext, name: string | undefined): Promise<Result<TeamState, Stop>> {
  const teams = await teamsOf(context);
  const team = teams.find(({ charter, isResumable }) => (name === undefined ? isResumable : charter.name === name));
  if (team?.isResumable) return ok(team);
  const problem = team ? `${name} has finished` : `this project has no unfinished team${name ? ` named ${name}` : ""}`;
  return fail(fault(`${problem}. See: indusagi team list`));
}

async function drop(context: BootContext, name: string | undefined): Promise<number | Stop> {
  if (name === undefined) return badUsage("Name the team: indusagi team drop <name>. See: indusagi team list");
  const team = await unfinished(context, name);
  if (!team.ok) return team.error;
  const { container } = context;
  const report = await dropTeam(
    name,
    await container.get(TOKENS.TeamStore)(),
    await container.get(TOKENS.Snapshots)(),
    commandLineRemedy,
  );
  return report.ok ? print(context, JSON.stringify(report.value, null, 2)) : fault(report.error);
}

async function list(context: BootContext): Promise<number> {
  const now = context.container.get(TOKENS.Clock).now();
  const rows = (await teamsOf(context)).map((team) => {
    const { team_name, status, tasks_completed, total_tasks, total_cost } = reportOf(team);
    const { createdAt, goal } = team.charter;
    const progress = [
      team.ending ? status : "unfinished",
      `${tasks_completed}/${total_tasks} tasks`,
      formatCost(total_cost),
    ];
    return [team_name, ...progress, `${formatDuration(now - createdAt)} ago`, oneLine(goal, 60)];
  });
  return print(context, columns(rows) || "No teams in this project.");
}

/** The user hears of damaged journals here, and not each time a model starts a team. */
function teamsOf({ container, notices }: BootContext) {
  return teamsIn(journalTeamStore(teamsFolder(container.get(TOKENS.Paths)), notices.post));
}
