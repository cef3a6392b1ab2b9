import type { TreeId } from "../../../ports/snapshots.js";
import type { TeamReport } from "../../../ports/team.js";
import { observeProject } from "../merge/landing.js";
import { orderCheck } from "./jobs.js";
import { previewOf, reportOf } from "./report.js";
import { runTasks } from "./scheduler.js";
import { broken } from "./task-failures.js";
import { driveTask } from "./task-steps.js";
import type { Team } from "./team.js";

/** The shell's own complaint. A missing script, named by its path, may be what the team is to write. */
const NO_SUCH_COMMAND = /: [^\s/]+: (command )?not found\n\[exit code 127\]$/;

/** One sitting of a team: from its start or its last pause, to its end or its next pause. */
export async function sit(team: Team, terms: { resumed: boolean; maxParallel: number }): Promise<TeamReport> {
  const { state } = team;
  await team.emit({ kind: "planned", preview: previewOf(state) });
  await team.emit({ kind: "started", resumed: terms.resumed });
  if (terms.resumed) await catchUp(team);
  if (!team.pausedBy) await checkBaseline(team);
  if (!team.pausedBy && !state.ending) await runTasks(team, terms.maxParallel);
  if (!team.pausedBy && !state.ending) await conclude(team, terms.maxParallel);

  const pause = state.ending ? undefined : team.pausedBy;
  const resume = `indusagi team resume ${team.name} ${team.parts.executor.resumeFlags ?? ""}`.trimEnd();
  const advice = pause ? `Paused: ${pause.message} To go on: ${resume}` : `The model failed. To try again: ${resume}`;
  const report = reportOf(state, state.isResumable ? advice : undefined);
  await team.emit({ kind: "ended", report });
  // Halting the lead leaves its call open, so that resuming its conversation resumes the team.
  if (pause?.kind === "cost_budget") team.parts.host.run.halt(pause);
  return report;
}

/** Finishes a landing that a crash cut short, before its half-written files could be mistaken for the user's edits. */
async function catchUp(team: Team): Promise<void> {
  if (team.state.ending) {
    // An ended team's trees may have been pruned, so it goes on from the project as it is.
    const tree = await team.parts.snapshots.capture(team.state.coveredFiles);
    if (!tree.ok) return broken(team, tree.error);
    await team.parts.snapshots.retain(team.name, tree.value);
    await team.record({ type: "reopened", tree: tree.value });
  }
  for (const task of team.state.tasks) {
    if (task.stage.kind === "landing") await driveTask(team, task);
    else if (task.stage.kind !== "waiting") await team.announce(task);
  }
  const now = await observeProject(team);
  if (!now.ok) broken(team, now.error);
}

async function checkBaseline(team: Team): Promise<void> {
  const { plan, start } = team.state.charter;
  if (!plan.verify || team.state.baselinePassed !== undefined) return;
  const { error, passed = false, text } = await orderCheck(team, plan.verify, { base: start, tree: start });
  if (error && error.kind !== "tool_failed") return team.pause(error);
  // A mistyped command would fail here too, and then gate nothing.
  const obstacle = error?.message ?? (NO_SUCH_COMMAND.test(text) ? text : undefined);
  const failure = `The plan's check can't run, so nothing was started.\n${obstacle}`;
  await team.record(obstacle === undefined ? { type: "baseline", passed } : { type: "ended", failure });
}

/**
 * Judges the final tree by each check that later landings could have broken: the tasks' own, and the plan's if it
 * failed at the start and so gated nothing.
 */
async function conclude(team: Team, maxParallel: number): Promise<void> {
  const { charter, tasks, baselinePassed } = team.state;
  const outdated = tasks.flatMap(({ stage, verify }) =>
    stage.kind === "completed" && stage.tree !== team.state.head ? verify : undefined,
  );
  const checks = [
    ...new Set([baselinePassed ? undefined : charter.plan.verify, ...outdated].flatMap((check) => check || [])),
  ];
  const now = checks.length > 0 ? await observeProject(team) : undefined;
  if (now && !now.ok) return broken(team, now.error);
  const failures: string[] = [];
  async function runChecks(tree: TreeId): Promise<void> {
    for (let command = checks.shift(); command && !team.pausedBy; command = checks.shift()) {
      const { error, passed, text } = await orderCheck(team, command, { base: tree, tree });
      if (error && error.kind !== "tool_failed") team.pause(error);
      if (!passed) failures.push(`The check \`${command}\` fails on the final tree:\n${error?.message ?? text}`);
    }
  }
  if (now) await Promise.all(Array.from({ length: maxParallel }, () => runChecks(now.value)));
  if (!team.pausedBy) await team.record({ type: "ended", failure: failures.join("\n") || undefined });
}
