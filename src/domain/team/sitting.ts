import type { TeamReport } from "../../ports/team.js";
import { observeProject } from "./landing.js";
import { orderCheck } from "./orders.js";
import { previewOf, reportOf } from "./report.js";
import { runTasks } from "./scheduler.js";
import { broken } from "./setbacks.js";
import { driveTask } from "./task-steps.js";
import type { Team } from "./team.js";

/** One sitting of a team: from its start or its last pause, to its end or its next pause. */
export async function sit(team: Team, terms: { resumed: boolean; maxParallel: number }): Promise<TeamReport> {
  const { state } = team;
  await team.emit({ kind: "planned", preview: previewOf(state) });
  await team.emit({ kind: "started", resumed: terms.resumed });
  if (terms.resumed) await catchUp(team);
  if (!team.pausedBy) await checkBaseline(team);
  if (!team.pausedBy && !state.ending) await runTasks(team, terms.maxParallel);
  if (!team.pausedBy && !state.ending) await conclude(team);

  const pause = state.ending ? undefined : team.pausedBy;
  const resume = `indusagi team resume ${team.name} ${team.parts.executor.resumeFlags ?? ""}`.trimEnd();
  const report = reportOf(state, pause && `Paused: ${pause.message} To go on: ${resume}`);
  await team.emit({ kind: "ended", report });
  // Halting the lead leaves its call open, so that resuming its conversation resumes the team.
  if (pause?.kind === "cost_budget") team.parts.host.run.halt(pause);
  return report;
}

/** Finishes a landing that a crash cut short, before its half-written files could be mistaken for the user's edits. */
async function catchUp(team: Team): Promise<void> {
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
  const { error, passed = false } = await orderCheck(team, plan.verify, start);
  if (!error) await team.record({ type: "baseline", passed });
  else if (error.kind !== "tool_failed") team.pause(error);
  else
    await team.record({
      type: "ended",
      failure: `The plan's check can't run, so nothing was started. ${error.message}`,
    });
}

/** A check that failed on the starting tree gated no landing, so it judges the result as a whole. */
async function conclude(team: Team): Promise<void> {
  const { verify } = team.state.charter.plan;
  if (!verify || team.state.baselinePassed) return void (await team.record({ type: "ended" }));
  const now = await observeProject(team);
  if (!now.ok) return broken(team, now.error);
  const { error, passed, text } = await orderCheck(team, verify, now.value);
  if (error && error.kind !== "tool_failed") return team.pause(error);
  const failure = passed
    ? undefined
    : `The plan's check \`${verify}\` fails on the final tree:\n${error?.message ?? text}`;
  await team.record({ type: "ended", failure });
}
