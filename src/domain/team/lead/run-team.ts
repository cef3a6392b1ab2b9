import type { TreeId } from "../../../ports/snapshots.js";
import type { TurnRecorder } from "../../../ports/undo.js";
import type { LeadContext } from "../../agent/team-runner.js";
import { messageOf } from "../../result.js";
import { MergeQueue } from "../merge/merge-queue.js";
import type { JobRunner } from "../runtime/job-runner.js";
import type { Team } from "../runtime/team.js";
import { isOver, type TaskState } from "../runtime/team-state.js";
import { previewOf, reportOf } from "./report.js";
import { TaskDriver } from "./task-driver.js";

/**
 * The shell's "not found" error. A missing script, named by its path, may be what the team is to write. The exit code is
 * read from the text because a job's outcome, which crosses the queue, has no field for it.
 */
const NO_SUCH_COMMAND = /: [^\s/]+: (command )?not found\n\[exit code 127\]$/;

interface TeamRunOptions {
  readonly resumed: boolean;
  readonly maxParallel: number;
  readonly recorder: TurnRecorder | undefined;
  /** The words for how to resume this team. They may be empty. */
  readonly howToResume: string;
}

/** Runs a team from its start or its last pause, to its end or its next pause. */
export async function runTeam(team: Team, jobs: JobRunner, lead: LeadContext, options: TeamRunOptions) {
  const { resumed, maxParallel, recorder, howToResume } = options;
  const { state } = team;
  const merges = new MergeQueue(team, jobs, lead, recorder);
  const driver = new TaskDriver(team, jobs, merges, lead);
  await team.emit({ kind: "planned", preview: previewOf(state) });
  await team.emit({ kind: "started", resumed });
  if (resumed) await recover(team, driver, merges);
  if (!team.pausedBy) await checkBaseline(team, jobs);
  if (!team.pausedBy && !state.ending) await runTasks(team, driver, maxParallel);
  if (!team.pausedBy && !state.ending) await checkFinalTree(team, jobs, merges, maxParallel);

  const pause = state.ending ? undefined : team.pausedBy;
  const cause = pause ? `Paused: ${pause.message}` : "The model failed.";
  const advice = howToResume ? `${cause} To ${pause ? "go on" : "try again"}: ${howToResume}` : cause;
  const report = reportOf(state, state.isResumable ? advice : undefined);
  await team.emit({ kind: "ended", report });
  // Halting the lead leaves its call open, so that resuming its conversation resumes the team.
  if (pause?.kind === "cost_budget") lead.run.halt(pause);
  return report;
}

/** Finishes a landing that a crash cut short, before its half-written files could be mistaken for the user's edits. */
async function recover(team: Team, driver: TaskDriver, merges: MergeQueue): Promise<void> {
  if (team.state.ending) {
    // An ended team's trees may have been pruned, so it goes on from the project as it is.
    const tree = await team.snapshots.capture(team.state.coveredFiles);
    if (!tree.ok) return team.pauseOnError(tree.error);
    await team.snapshots.retain(team.name, tree.value);
    await team.record({ type: "reopened", tree: tree.value });
  }
  for (const task of team.state.tasks) {
    if (task.stage.kind === "landing") await driver.drive(task);
    else if (task.stage.kind !== "waiting") await team.announce(task);
  }
  const now = await merges.observeProject();
  if (!now.ok) team.pauseOnError(now.error);
}

async function checkBaseline(team: Team, jobs: JobRunner): Promise<void> {
  const { plan, start } = team.state.charter;
  if (!plan.verify || team.state.baselinePassed !== undefined) return;
  const { error, passed = false, text } = await jobs.check(plan.verify, { base: start, tree: start });
  if (error && error.kind !== "tool_failed") return team.pause(error);
  // A mistyped command would fail on the starting tree too, and would then never be enforced.
  const problem = error?.message ?? (NO_SUCH_COMMAND.test(text) ? text : undefined);
  const failure = `The plan's check can't run, so nothing was started.\n${problem}`;
  await team.record(problem === undefined ? { type: "baseline", passed } : { type: "ended", failure });
}

/**
 * Runs tasks as they become ready, one for each teammate and `maxParallel` in all. It schedules again only when a task
 * ends, and the graph has no cycle, so it always ends: with every task over, or with the team paused.
 */
async function runTasks(team: Team, driver: TaskDriver, maxParallel: number): Promise<void> {
  const { tasks, charter } = team.state;
  const inOrder = tasks.toSorted((a, b) => hasBegun(b) - hasBegun(a) || (a.priority ?? 0) - (b.priority ?? 0));
  const running = new Map<TaskState, Promise<void>>();
  const busy = new Set<string>();

  function startIfFree(task: TaskState): void {
    const teammate = task.teammate ?? charter.plan.teammates.find(({ name }) => !busy.has(name))?.name;
    if (teammate === undefined || busy.has(teammate)) return;
    task.teammate = teammate;
    busy.add(teammate);
    const driving = driver
      .drive(task)
      .catch((thrown) => team.pauseOnError(messageOf(thrown)))
      .then(() => {
        busy.delete(teammate);
        running.delete(task);
      });
    running.set(task, driving);
  }

  do {
    await Promise.race(running.size > 0 ? running.values() : [undefined]);
    await skipBlocked(team);
    for (const task of inOrder) {
      if (team.pausedBy || running.size >= maxParallel) break;
      const isReady = task.depends_on.every((need) => tasks[need]?.stage.kind === "completed");
      if (isReady && !isOver(task) && !running.has(task)) startIfFree(task);
    }
  } while (running.size > 0 || (!team.pausedBy && !tasks.every(isOver)));
}

/** Tasks that were interrupted go first. */
function hasBegun({ stage }: TaskState): number {
  return stage.kind === "waiting" ? 0 : 1;
}

async function skipBlocked(team: Team): Promise<void> {
  const { tasks } = team.state;
  const blocks = (need: number) => ["failed", "skipped"].includes(tasks[need]?.stage.kind ?? "");
  for (let changed = true; changed; ) {
    changed = false;
    for (const task of tasks) {
      const cause = task.stage.kind === "waiting" ? tasks[task.depends_on.find(blocks) ?? -1] : undefined;
      if (!cause) continue;
      const reason = `It depends on "${cause.title}", which ${cause.stage.kind === "failed" ? "failed" : "was skipped"}.`;
      changed = (await team.advance(task, { kind: "skipped", reason })) || changed;
    }
  }
}

/**
 * Runs each check that later landings could have broken: the tasks' own, and the plan's if it
 * failed at the start and so was never enforced.
 */
async function checkFinalTree(team: Team, jobs: JobRunner, merges: MergeQueue, maxParallel: number): Promise<void> {
  const { charter, tasks, baselinePassed } = team.state;
  const outdated = tasks.flatMap(({ stage, verify }) =>
    stage.kind === "completed" && stage.tree !== team.state.head ? verify : undefined,
  );
  const checks = [
    ...new Set([baselinePassed ? undefined : charter.plan.verify, ...outdated].flatMap((check) => check || [])),
  ];
  const now = checks.length > 0 ? await merges.observeProject() : undefined;
  if (now && !now.ok) return team.pauseOnError(now.error);
  const failures: string[] = [];
  async function runChecks(tree: TreeId): Promise<void> {
    for (let command = checks.shift(); command && !team.pausedBy; command = checks.shift()) {
      const { error, passed, text } = await jobs.check(command, { base: tree, tree });
      if (error && error.kind !== "tool_failed") team.pause(error);
      if (!passed) failures.push(`The check \`${command}\` fails on the final tree:\n${error?.message ?? text}`);
    }
  }
  if (now) await Promise.all(Array.from({ length: maxParallel }, () => runChecks(now.value)));
  if (!team.pausedBy) await team.record({ type: "ended", failure: failures.join("\n") || undefined });
}
