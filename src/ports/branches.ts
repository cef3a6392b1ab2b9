import type { Result } from "./result.js";
import type { Gitlink, TreeId } from "./snapshots.js";

/** One task's work, which is the change from `base` to `tree`. */
export interface TaskCommit {
  /** Unique among all teams' tasks, so that the commit is made only once. */
  readonly id: string;
  readonly message: string;
  readonly base: TreeId;
  readonly tree: TreeId;
  readonly gitlinks?: readonly Gitlink[];
}

/** The branches of the user's own repository. Nothing here touches HEAD, the index or a file of the project. */
export interface Branches {
  /** The branch that is checked out. Undefined if there is no repository, and the commit's id if HEAD is detached. */
  current(): Promise<string | undefined>;
  /** Fails, with the reason and the remedy, unless a new branch can have this name. */
  checkNew(name: string): Promise<Result<void>>;
  /** Adds those of these commits that the branch lacks. A branch that doesn't exist yet starts at HEAD. */
  record(name: string, commits: readonly TaskCommit[]): Promise<Result<void>>;
}
