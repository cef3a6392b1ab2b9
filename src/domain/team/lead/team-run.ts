import type { Branches } from "../../../ports/branches.js";
import type { TeamReport } from "../../../ports/team.js";
import type { TurnRecorder } from "../../../ports/undo.js";
import type { LeadContext } from "../../agent/team-runner.js";
import { messageOf } from "../../result.js";
import { SerialQueue } from "../../serial-queue.js";
import { Checks } from "../merge/checks.js";
import { MergeQueue } from "../merge/merge-queue.js";
import { Project } from "../merge/project.js";
import { Reviewer } from "../review/reviewer.js";
import type { JobRunner } from "../runtime/job-runner.js";
import type { Team } from "../runtime/team.js";
import { hasFailed, isOver, type TaskState } from "../runtime/team-state.js";
import { Candidates } from "./candidates.js";
import { previewOf, reportOf } from "./report.js";
import { Roster } from "./roster.js";
import { TaskDriver } from "./task-driver.js";
import { applyChanges, type CheckedChanges } from "./team-changes.js";
import { checkBaseline, checkFinalTree } from "./whole-project-checks.js";

interface TeamRunOptions {
  readonly resumed: boolean;
  readonly maxParallel: number;
  readonly recorder: TurnRecorder | undefined;
  readonly branches: Branches | undefined;
  /** The words for how to resume this team. They may be empty. */
  readonly howToResume: string;
  /** Hears of a task that failed while others go on. */
  onFailure(task: TaskState): void;
}

/** One run of a team: from its start or its last pause, to its end or its next pause. */
export class TeamRun {
  readonly #checks: Checks;
  readonly #project: Project;
  /** The lead's changes, and the decisions on what to start or skip, take turns. */
  readonly #turns = new SerialQueue();
  #takesChanges = true;

  constructor(
    readonly team: Team,
    private readonly jobs: JobRunner,
    private readonly lead: LeadContext,
    private readonly options: TeamRunOptions,
  ) {
    this.#checks = new Checks(team, jobs, options.maxParallel);
    this.#project = new Project(team, lead, options.recorder, options.branches);
  }

  async run(changes?: CheckedChanges): Promise<TeamReport> {
    const { team, lead } = this;
    const { state } = team;
    const { resumed, howToResume } = this.options;
    await this.#turns.run(async () => {
      await team.emit({ kind: "planned", preview: previewOf(state) });
      await team.emit({ kind: "started", resumed });
      if (resumed) await this.#recover();
      if (changes && !team.pausedBy) await applyChanges(team, changes);
    });
    let failure = team.pausedBy ? undefined : await this.#runTasks();
    this.#takesChanges = false;
    if (!team.pausedBy) failure ??= await checkFinalTree(team, this.#checks, this.#project);
    const finished = await this.#project.finish();
    if (!finished.ok) team.pauseOnError(finished.error);
    if (!team.pausedBy) await team.record({ type: "ended", failure });

    const pause = team.pausedBy;
    const cause = pause ? `Paused: ${pause.message}` : "The model failed.";
    const advice = howToResume ? `${cause} To ${pause ? "go on" : "try again"}: ${howToResume}` : cause;
    const report = reportOf(state, state.isResumable ? advice : pause?.message);
    await team.emit({ kind: "ended", report });
    // Halting the lead leaves its call open, so that resuming its conversation resumes the team.
    if (pause?.kind === "cost_budget") lead.run.halt(pause);
    return report;
  }

  /** False if it is too late, since the last task is over. */
  change(changes: CheckedChanges): Promise<boolean> {
    return this.#turns.run(async () => {
      if (this.#takesChanges) await applyChanges(this.team, changes);
      this.team.wake();
      return this.#takesChanges;
    });
  }

  /** Makes sure that this is still the team's project, and finishes a landing that a crash cut short. */
  async #recover(): Promise<void> {
    const { team } = this;
    const { state } = team;
    const now = await this.#project.capture();
    if (!now.ok) return team.pauseOnError(now.error);
    const isIntact = await this.#project.confirmLandedWork(now.value);
    if (!isIntact.ok) return team.pauseOnError(isIntact.error);
    if (state.ending) {
      // An ended team's trees may have been pruned, so it goes on from the project as it is.
      await team.snapshots.retain(team.name, now.value);
      await team.record({ type: "restarted", tree: now.value });
    }
    for (const task of state.tasks) if (task.stage.kind !== "waiting") await team.announce(task);
    // Its half-written files would otherwise be mistaken for the user's edits.
    const landed = state.landing && (await this.#project.land(state.landing));
    if (landed && !landed.ok) return team.pauseOnError(landed.error);
    const observed = now.value === state.head ? now : await this.#project.observe();
    if (!observed.ok) team.pauseOnError(observed.error);
  }

  /**
   * Drives each task once its dependencies have landed, while the starting check runs. The graph has no cycle, so this
   * always ends: with every task over, or with the team paused. It gives the reason if the starting check stopped it.
   */
  async #runTasks(): Promise<string | undefined> {
    const { team, jobs, lead, options } = this;
    const { tasks } = team.state;
    const stopped = checkBaseline(team, this.#checks).catch((thrown) => team.pauseOnError(messageOf(thrown)));
    const baseline = stopped.then(() => {});
    const [roster, reviewer] = [new Roster(team, options.maxParallel), new Reviewer(team, lead)];
    const candidates = new Candidates(team, jobs, this.#checks, reviewer, baseline);
    const merges = new MergeQueue(team, this.#checks, this.#project, baseline);
    const driver = new TaskDriver(team, jobs, roster, reviewer, candidates, merges);
    const running = new Set<TaskState>();
    const failed: TaskState[] = [];

    async function drive(task: TaskState): Promise<void> {
      running.add(task);
      await team.spans.task(task, () => driver.drive(task)).catch((thrown) => team.pauseOnError(messageOf(thrown)));
      running.delete(task);
      if (task.stage.kind === "failed" && team.cancelled(task) === undefined) failed.push(task);
      team.wake();
    }

    const isReady = (task: TaskState) =>
      team.cancelled(task) !== undefined || task.depends_on.every((need) => tasks[need]?.stage.kind === "completed");
    while (this.#takesChanges) {
      const changed = team.nextChange();
      await this.#turns.run(async () => {
        await skipBlocked(team);
        for (const task of team.pausedBy ? [] : tasks)
          if (!isOver(task) && !running.has(task) && isReady(task)) void drive(task);
        roster.assign();
        this.#takesChanges = running.size > 0 || (!team.pausedBy && !tasks.every(isOver));
        for (const task of failed.splice(0)) if (!tasks.every(isOver) && !team.pausedBy) options.onFailure(task);
      });
      if (this.#takesChanges) await changed;
    }
    return stopped;
  }
}

async function skipBlocked(team: Team): Promise<void> {
  const { tasks } = team.state;
  for (let changed = true; changed; ) {
    changed = false;
    for (const task of tasks) {
      const needs = task.stage.kind === "waiting" ? task.depends_on.flatMap((need) => tasks[need] ?? []) : [];
      const cause = needs.find(hasFailed);
      if (!cause || team.cancelled(task) !== undefined) continue;
      const reason = `It depends on "${cause.title}", which ${cause.stage.kind === "failed" ? "failed" : "was skipped"}.`;
      changed = (await team.advance(task, { kind: "skipped", reason })) || changed;
    }
  }
}
