import { isUnder, parentsOf } from "../../domain/paths.js";
import { ok } from "../../domain/result.js";
import { changedPaths } from "../../domain/team/merge/merge-checks.js";
import { failure } from "../../domain/team/teammate/outcome.js";
import { someOf } from "../../domain/text/amounts.js";
import type { TaskJob, TaskOutcome } from "../../ports/executor.js";
import type { Result } from "../../ports/result.js";
import type { SnapshotStore, TreeId } from "../../ports/snapshots.js";

/** Keeps the files that the lead hides on its own machine. Workers get trees without them. */
export class WithheldFiles {
  readonly #shown = new Map<TreeId, TreeId>();

  constructor(
    private readonly snapshots: SnapshotStore,
    private readonly isWithheld: (path: string) => boolean,
  ) {}

  /** Has `send` run the job without those files, and puts them back in the tree that it gives. */
  async around(job: TaskJob, send: (job: TaskJob) => Promise<TaskOutcome>): Promise<TaskOutcome> {
    const base = await this.#shownOf(job.team, job.base);
    if (!base.ok) return failure("invalid_state", base.error);
    const tree = await this.#shownOf(job.team, job.tree);
    if (!tree.ok) return failure("invalid_state", tree.error);
    const outcome = await send({ ...job, base: base.value, tree: tree.value });
    if (outcome.tree === undefined || tree.value === job.tree) return outcome;
    const whole = await this.#putBack(job.tree, tree.value, outcome.tree);
    if (!whole.ok) return failure("invalid_state", whole.error);
    const { clashes } = whole.value;
    const refusal = `it wrote ${someOf(clashes)}, in place of a file that is hidden from workers.`;
    return { ...(clashes.length > 0 && failure("tool_failed", refusal)), ...outcome, tree: whole.value.tree };
  }

  async #shownOf(team: string, tree: TreeId): Promise<Result<TreeId>> {
    const known = this.#shown.get(tree);
    if (known) return ok(known);
    const shown = await this.snapshots.without(tree, this.isWithheld);
    if (!shown.ok) return shown;
    await this.snapshots.retain(team, shown.value);
    this.#shown.set(tree, shown.value);
    return shown;
  }

  /** A worker's file that is in a withheld one's way is dropped, and named in `clashes`. */
  async #putBack(whole: TreeId, sent: TreeId, returned: TreeId): Promise<Result<{ tree: TreeId; clashes: string[] }>> {
    const { snapshots } = this;
    const withheld = await changedPaths(snapshots, sent, whole);
    if (!withheld.ok) return withheld;
    const changed = await changedPaths(snapshots, sent, returned);
    if (!changed.ok) return changed;
    const [files, folders] = [new Set(withheld.value), new Set(withheld.value.flatMap(parentsOf))];
    const isInTheWay = (path: string) => isUnder(path, files) || folders.has(path);
    const clashes = changed.value.filter(isInTheWay);
    const theirs = clashes.length > 0 ? await snapshots.without(returned, isInTheWay) : ok(returned);
    const merged = theirs.ok ? await snapshots.merge(sent, whole, theirs.value) : theirs;
    return merged.ok ? ok({ tree: merged.value.tree, clashes }) : merged;
  }
}
