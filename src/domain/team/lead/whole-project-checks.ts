import { type Checks, describeFailures, TRIES_TO_CONFIRM } from "../merge/checks.js";
import type { Project } from "../merge/project.js";
import type { Team } from "../runtime/team.js";

/** The shell's "not found" error. A missing script, named by its path, may be what the team is to write. */
const NO_SUCH_COMMAND = /: [^\s/]+: (command )?not found\n\[exit code 127\]$/;
const IF_EXPECTED = "Fix that first, or set expect_failing if the team is to fix it.";

/** Runs the plan's check before anything lands. If the team must stop, this cancels its tasks and says why. */
export async function checkBaseline(team: Team, checks: Checks): Promise<string | undefined> {
  const { state } = team;
  const { verify, expect_failing: mayFail } = state.charter.plan;
  if (!verify || state.baselinePassed !== undefined) return undefined;
  const trees = { base: state.head, tree: state.head, carry: state.carryFor() };
  const verdict = await checks.run([verify], trees, [], mayFail ? 1 : TRIES_TO_CONFIRM);
  if (!verdict.ok && team.pausesFor(verdict.error)) return team.pause(verdict.error);

  const [failure] = verdict.ok ? verdict.value : [{ command: verify, output: verdict.error.message }];
  const canRun = verdict.ok && !NO_SUCH_COMMAND.test(failure?.output ?? "");
  if (!failure || (mayFail && canRun)) return void (await team.record({ type: "baseline", passed: !failure }));
  team.cancelAll("The team stopped, since its check fails without any task's work.");
  if (!canRun) return describeFailures([failure], "can't run, so nothing landed");
  return `${describeFailures([failure], "fails on the project as it is, so nothing landed")}\n${IF_EXPECTED}`;
}

/**
 * Runs each check that hasn't judged the final tree: the tasks' own, which later landings could have broken, and the
 * plan's if it didn't gate every landing. Gives the reason if one fails.
 */
export async function checkFinalTree(team: Team, checks: Checks, project: Project): Promise<string | undefined> {
  const { state } = team;
  const hasUnchecked = state.landed.some(
    ({ stage }) => stage.kind === "completed" && !stage.checked && stage.files.length > 0,
  );
  const shared = !state.baselinePassed || hasUnchecked ? state.charter.plan.verify : undefined;
  const all = new Set([shared, ...state.landed.map(({ verify }) => verify)].flatMap((check) => check || []));
  const commands = [...all].filter((command) => hasUnchecked || !state.hasPassed(command, state.head));
  if (commands.length === 0) return undefined;
  const now = await project.observe();
  if (!now.ok) return team.pauseOnError(now.error);
  const verdict = await checks.run(
    commands,
    { base: now.value, tree: now.value, carry: state.carryFor() },
    [],
    TRIES_TO_CONFIRM,
  );
  if (!verdict.ok) return team.pausesFor(verdict.error) ? team.pause(verdict.error) : verdict.error.message;
  return describeFailures(verdict.value, "fails on the final tree") || undefined;
}
