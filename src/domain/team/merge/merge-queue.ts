import type { TreeId } from "../../../ports/snapshots.js";
import type { Completed, TaskStage } from "../../../ports/team-store.js";
import { messageOf } from "../../result.js";
import type { Trees } from "../runtime/job-runner.js";
import type { Team } from "../runtime/team.js";
import { factsOf, type Stage, type TaskState } from "../runtime/team-state.js";
import { afterConflict, type Part, stack, type Waiting } from "./batch.js";
import { type CheckFailure, type Checks, describeFailures, TRIES_TO_CONFIRM } from "./checks.js";
import { ignoredFeedback } from "./merge-checks.js";
import type { Project } from "./project.js";

/** How often a batch starts over because someone changed the project while its checks ran. */
const MAX_RESTARTS = 2;

/**
 * Checks all the work that is waiting as one batch, on exactly the tree that will land. A batch that fails is halved
 * until the task to blame stands alone.
 */
export class MergeQueue {
  #waiting: Waiting[] = [];
  /** For each task in the queue, a function that tells its driver whether it moved on to another stage. */
  readonly #drivers = new Map<TaskState, (moved: boolean) => void>();
  #isDraining = false;

  /** Nothing lands before `opened` settles. */
  constructor(
    private readonly team: Team,
    private readonly checks: Checks,
    private readonly project: Project,
    private readonly opened: Promise<void>,
  ) {}

  /** Whether the task moved on to another stage. */
  enqueue(task: TaskState, work: Stage<"checking">): Promise<boolean> {
    this.#waiting.push({ task, work: { ...work, conflict: undefined } });
    const moved = new Promise<boolean>((resolve) => this.#drivers.set(task, resolve));
    if (!this.#isDraining) void this.#drain();
    return moved;
  }

  async #drain(): Promise<void> {
    this.#isDraining = true;
    await this.opened;
    while (this.#waiting.length > 0) {
      const batch = this.#waiting.splice(0);
      const drivers = batch.map(({ task }) => [task, this.#drivers.get(task)] as const);
      await this.#process(batch).catch((thrown) => this.team.pauseOnError(messageOf(thrown)));
      // What was neither moved on nor deferred is stuck, since the team has paused.
      const isStuck = (task: TaskState) => !this.#waiting.some((waiting) => waiting.task === task);
      for (const [task, driver] of drivers)
        if (driver === this.#drivers.get(task) && isStuck(task)) this.#release(task, false);
    }
    this.#isDraining = false;
  }

  async #process(waiting: readonly Waiting[], restarts = 0): Promise<void> {
    const { team } = this;
    const { parts, now } = (await this.#prepare(waiting)) ?? {};
    const last = parts?.at(-1);
    if (!parts || !now || !last) return;
    const tasks = parts.map(({ task }) => task);
    const trees = { base: now, tree: last.tree, carry: team.state.carryFor(...parts.map(({ work }) => work)) };
    const commands = team.state.checksFor(tasks, last.tree !== now);
    const isAlone = parts.length === 1;
    const verdict = await this.checks.run(commands, trees, tasks, isAlone ? TRIES_TO_CONFIRM : 1);

    if (!verdict.ok && team.pausesFor(verdict.error)) return team.pause(verdict.error);
    if (verdict.ok && verdict.value.length === 0) return this.#land(parts, trees, commands.length > 0, restarts);
    if (!isAlone) {
      const half = Math.ceil(parts.length / 2);
      await this.#process(parts.slice(0, half));
      return this.#process(parts.slice(half));
    }
    if (verdict.ok) return this.#blame(last, verdict.value);
    return this.#advance(last.task, await team.afterError(last.task, verdict.error, last.work));
  }

  /** Merges what can be merged with the project as it is now, and deals with the rest. */
  async #prepare(waiting: readonly Waiting[]): Promise<{ parts: readonly Part[]; now: TreeId } | undefined> {
    const { team } = this;
    // A cancelled task's driver ends it.
    const wanted = waiting.filter(({ task }) => team.cancelled(task) === undefined);
    for (const { task } of waiting) if (team.cancelled(task) !== undefined) this.#release(task, true);
    const lacksBaseline = team.state.charter.plan.verify && team.state.baselinePassed === undefined;
    if (team.isHalted || lacksBaseline || wanted.length === 0) return undefined;
    const now = await this.project.observe();
    if (!now.ok) return team.pauseOnError(now.error);
    const batch = await stack(team, wanted, now.value);
    if (!batch.ok) return team.pauseOnError(batch.error);
    const { parts, conflicted, deferred, overtaken } = batch.value;
    this.#waiting.unshift(...deferred);
    for (const one of conflicted) await this.#advance(one.task, await afterConflict(team, one));
    for (const { task, work, paths } of overtaken) {
      const reason = `Another task moved the submodule ${paths.join(", ")} meanwhile. Retry this one to start from there.`;
      await this.#advance(task, await team.failTask(task, reason, work));
    }
    return { parts, now: now.value };
  }

  async #blame({ task, work, base, tree }: Part, failures: readonly CheckFailure[]): Promise<void> {
    const { team } = this;
    const { state } = team;
    // The user may have broken the plan's check meanwhile.
    const shared = failures.flatMap(({ command }) =>
      command === state.charter.plan.verify && state.baselinePassed ? command : [],
    );
    const without = await this.checks.run(shared, { base, tree: base, carry: state.carryFor() }, [], TRIES_TO_CONFIRM);
    if (!without.ok) return team.pause(without.error);
    if (without.value.length > 0)
      return team.pauseOnError(
        describeFailures(without.value, "now fails on the project itself, without any task's work"),
      );
    const feedback = describeFailures(
      failures,
      "failed on your work merged with the team's, which your copy now holds",
    );
    const merged = { base, tree, editsSeen: state.outsideEdits.length };
    return this.#advance(task, await team.retryTask(task, work, feedback, merged));
  }

  async #land(parts: readonly Part[], { base, tree }: Trees, wasChecked: boolean, restarts: number): Promise<void> {
    const { team, project } = this;
    const later = wasChecked ? await project.observe() : undefined;
    if (later && !later.ok) return team.pauseOnError(later.error);
    const hasMoved = later !== undefined && later.value !== base;
    if (parts.some(({ task }) => team.cancelled(task))) return this.#process(parts, restarts);
    if (hasMoved && restarts < MAX_RESTARTS) return this.#process(parts, restarts + 1);
    if (team.isHalted) return;

    const completed = ({ task, work, ...change }: Part): Completed => {
      const checked = !hasMoved && team.state.checksFor([task], tree !== base).length > 0;
      return { kind: "completed", ...change, notes: work.notes, checked, ...factsOf(work) };
    };
    const tasks = parts.map((part) => ({ task: part.task.index, stage: completed(part) }));
    const blocked = await project.land({ base, tree, tasks });
    if (!blocked.ok) return team.pauseOnError(blocked.error);
    if (blocked.value.length > 0) return this.#afterBlocked(parts, base, blocked.value, restarts);
    for (const { task } of parts) this.#release(task, true);
  }

  async #afterBlocked(parts: readonly Part[], base: TreeId, paths: readonly string[], restarts: number): Promise<void> {
    const { team } = this;
    const now = await this.project.observe();
    if (!now.ok) return team.pauseOnError(now.error);
    // If the project is as it was checked, then the files in the way are ones that git ignores.
    const areIgnored = now.value === base;
    if (!areIgnored && restarts <= MAX_RESTARTS) return this.#process(parts, restarts + 1);
    const inTheWay = ({ files }: Part) => paths.filter((path) => files.includes(path));
    const others = parts.filter((part) => inTheWay(part).length === 0);
    if (others.length === parts.length) return team.pauseOnError(`${paths.join(", ")} can't be written.`);
    for (const part of parts.filter((one) => !others.includes(one))) {
      const { task, work } = part;
      const next = areIgnored
        ? team.retryTask(task, work, ignoredFeedback(inTheWay(part)))
        : team.failTask(task, `It would overwrite ${inTheWay(part).join(", ")}, which keeps changing.`, work);
      await this.#advance(task, await next);
    }
    return this.#process(others);
  }

  async #advance(task: TaskState, stage: TaskStage | undefined): Promise<void> {
    this.#release(task, await this.team.advance(task, stage));
  }

  #release(task: TaskState, moved: boolean): void {
    this.#drivers.get(task)?.(moved);
    this.#drivers.delete(task);
  }
}
