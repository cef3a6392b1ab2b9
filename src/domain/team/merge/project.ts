import type { Branches } from "../../../ports/branches.js";
import type { Result } from "../../../ports/result.js";
import type { TreeId } from "../../../ports/snapshots.js";
import type { Landing } from "../../../ports/team-store.js";
import type { ChangeEnded, TurnRecorder } from "../../../ports/undo.js";
import type { LeadContext } from "../../agent/team-runner.js";
import { resolvePath } from "../../paths.js";
import { fail, ok } from "../../result.js";
import { someOf } from "../../text/amounts.js";
import { gitlinksOf } from "../runtime/left-behind.js";
import { JOURNAL_UNWRITABLE, keepWork, patchName, type Team } from "../runtime/team.js";
import type { TaskState } from "../runtime/team-state.js";
import { changedPaths } from "./merge-checks.js";

const OR_DROP = "or give the team up with `team drop`";

/** The user's own tree, as a team watches it and writes to it. */
export class Project {
  /** The patches of landed work that are still being written. */
  readonly #keeping: Promise<unknown>[] = [];
  #branch: string | undefined;

  constructor(
    private readonly team: Team,
    private readonly lead: Pick<LeadContext, "run" | "project">,
    private readonly recorder: TurnRecorder | undefined,
    private readonly branches: Branches | undefined,
  ) {}

  /** Captures the project, and notes which files someone outside the team has changed. */
  async observe(): Promise<Result<TreeId>> {
    const { team } = this;
    const now = await this.capture();
    if (!now.ok || now.value === team.state.head) return now;
    const changes = await changedPaths(team.snapshots, team.state.head, now.value);
    if (!changes.ok) return changes;
    await team.snapshots.retain(team.name, now.value);
    const saved = await team.record({ type: "edited", tree: now.value, paths: changes.value });
    return saved ? now : fail(JOURNAL_UNWRITABLE);
  }

  /** Fails if another branch is checked out, whose files differ from those that the team was working on. */
  async capture(): Promise<Result<TreeId>> {
    const { state, snapshots } = this.team;
    const { startBranch } = state.charter;
    const [now, branch] = await Promise.all([snapshots.capture(state.coveredFiles), this.branches?.current()]);
    // A new branch with the same files, or a commit on a detached HEAD, only gives the work another name.
    if (now.ok && now.value === state.head) this.#branch = branch;
    const expected = this.#branch ?? startBranch;
    if (!now.ok || expected === undefined || branch === expected) return now;
    return fail(
      `the team was working on ${expected}, and ${branch ?? "no branch"} is checked out now. Switch back, ${OR_DROP}.`,
    );
  }

  /** Fails if the work of a task that landed is no longer there, as after a stash. */
  async confirmLandedWork(now: TreeId): Promise<Result<void>> {
    const { state, snapshots } = this.team;
    if (now === state.head) return ok();
    for (const { title, stage } of state.landed) {
      if (stage.kind !== "completed" || stage.files.length === 0) continue;
      const since = (tree: TreeId) => changedPaths(snapshots, stage.base ?? state.charter.start, tree);
      const [then, present] = await Promise.all([since(state.head), since(now)]);
      // The trees of a team that ended long ago may have been pruned.
      if (!then.ok || !present.ok) continue;
      const holdsIt = (changed: readonly string[]) => changed.some((path) => stage.files.includes(path));
      if (holdsIt(then.value) && !holdsIt(present.value))
        return fail(
          `the work of "${title}" on ${someOf(stage.files)} is no longer in the project. Put it back, ${OR_DROP}.`,
        );
    }
    return ok();
  }

  /**
   * Writes a checked tree, and completes its tasks. After a crash it runs again, and writes the rest. It gives the
   * files that were in the way, in which case nothing was written.
   */
  async land(landing: Landing): Promise<Result<readonly string[]>> {
    const { team, lead, recorder } = this;
    const { base, tree, tasks } = landing;
    if (!team.state.landing) {
      await Promise.all(
        [tree, ...tasks.map(({ stage }) => stage.tree)].map((id) => team.snapshots.retain(team.name, id)),
      );
      if (!(await team.record({ type: "landing", ...landing }))) return fail(JOURNAL_UNWRITABLE);
    }
    const changing: (ChangeEnded | undefined)[] = [];
    for (const file of new Set(tasks.flatMap(({ stage }) => stage.files)))
      changing.push(await lead.run.changing({ path: resolvePath(lead.project, file) }, recorder));
    const isUndoable = !recorder || changing.every(Boolean);
    const applied = isUndoable ? await team.snapshots.apply(base, tree) : fail("undo can't save the files");
    for (const ended of changing) await ended?.();

    const written = applied.ok && applied.value.blockedBy.length === 0;
    const moved = written ? await this.#moveSubmodules(landing) : ok();
    if (!(await team.record({ type: "landed", written }))) return fail(JOURNAL_UNWRITABLE);
    for (const { task, stage } of written ? tasks : []) {
      const landed = team.state.tasks[task] as TaskState;
      this.#keeping.push(
        keepWork(team.snapshots, team.log, patchName(landed), { base: stage.base ?? base, tree: stage.tree }),
      );
      await team.announce(landed);
    }
    if (!moved.ok) return moved;
    return applied.ok ? ok(applied.value.blockedBy) : applied;
  }

  async #moveSubmodules({ tasks }: Landing): Promise<Result<void>> {
    const { team, lead, recorder } = this;
    const jobs = tasks.flatMap(({ stage }) => stage.leftovers ?? []);
    const keys = jobs.flatMap(({ key, gitlinks }) => (gitlinks ? key : []));
    if (keys.length === 0) return ok();
    const ended = await lead.run.changing({ command: "git submodule update" }, recorder);
    return team.snapshots.moveSubmodules(team.name, keys).finally(() => ended?.());
  }

  /** Waits for the patches of landed work, and gives each landed task its commit on the team's branch. */
  async finish(): Promise<Result<void>> {
    const { team, lead, recorder, branches } = this;
    const { branch, landed } = team.state;
    await Promise.all(this.#keeping.splice(0));
    const commits = landed.flatMap(({ index, title, stage }) => {
      if (stage.kind !== "completed" || stage.base === undefined) return [];
      const { base, tree, files, notes } = stage;
      const gitlinks = gitlinksOf(stage);
      if (files.length + gitlinks.length === 0) return [];
      return { id: `${team.name}/${index}`, message: `${title}\n\n${notes}`, base, tree, gitlinks };
    });
    if (branch === undefined || !branches || commits.length === 0) return ok();
    const ended = await lead.run.changing({ command: `git branch ${branch}` }, recorder);
    return branches.record(branch, commits).finally(() => ended?.());
  }
}
