import type { MountView } from "./files.js";
import type { Result } from "./result.js";

/** Names one state of a project's files, on any machine. It outlives the process. */
export type TreeId = string;

export interface FileChange {
  /** Relative to the project. */
  readonly path: string;
  readonly change: "added" | "modified" | "deleted";
}

export interface Merge {
  /** Holds conflict markers in the files that `conflicts` names. */
  readonly tree: TreeId;
  readonly conflicts: readonly string[];
}

/** A submodule that a task added, removed or moved. Its files are in the task's tree, and its commit is not. */
export interface Gitlink {
  readonly path: string;
  /** The commit that the workspace began with, if any. */
  readonly from?: string;
  /** Absent if it was removed. */
  readonly commit?: string;
  /** Set if it belongs to another submodule. */
  readonly isNested?: boolean;
}

/** What a task changed that no tree holds. */
export interface Leftovers {
  /** Such as `.env` or generated code, relative to the project. Dependencies, caches and build output aren't listed. */
  readonly paths: readonly string[];
  /** Where those files are kept, under the same paths, after the team is gone. */
  readonly folder?: string;
  readonly gitlinks?: readonly Gitlink[];
  /** Set if it installed dependencies that the project's own folders lack. */
  readonly installed?: boolean;
  /** Set if there is anything for a later lease to carry. */
  readonly isCarried?: boolean;
}

/** How to get at a workspace that is ready. */
export interface WorkspaceAccess {
  /** Set if it is mounted. Its `root` is then the project's own path, which leads to it only in this view. */
  readonly view?: MountView | undefined;
  /** What a sandbox that writes only its `root` must also be able to read. */
  readonly readable: readonly string[];
  /** Set if renaming a folder that the project already had fails, as it does between two disks. */
  readonly refusesFolderRenames?: boolean;
}

/** A task's workspace: the project with its ignored files and its history, but holding the leased tree. */
export interface WorkingCopy {
  /** A real path, as its commands see it. */
  readonly root: string;
  /** Waits until it is filled. Nothing may touch `root` before that. */
  ready(): Promise<Result<WorkspaceAccess>>;
  /** True if it is as an earlier, unreleased lease left it. */
  readonly resumed: boolean;
  /** Calls `run` once it is ready. The ignored files that change meanwhile are not named as leftovers. */
  setUp<T>(run: () => Promise<T>): Promise<Result<T>>;
  /** Covers what git doesn't ignore, what the workspace's git tracks, and `include`. */
  capture(include: readonly string[]): Promise<Result<TreeId>>;
  /** Call after the last `capture`. Keeps what this lease changed and no tree holds, for the user and for `carry`. */
  keepLeftovers(): Promise<Result<Leftovers>>;
  /** Lets the next lease reuse the folder. */
  release(): Promise<void>;
}

export interface Lease {
  readonly team: string;
  readonly key: string;
  readonly base: TreeId;
  readonly tree: TreeId;
  /** The keys of earlier leases, oldest first, whose installed dependencies and generated files this one needs. */
  readonly carry?: readonly string[];
  /** The name of the root on a machine with no project, since tools name things after it. */
  readonly name?: string;
  /** Another store's ignore rules, which apply in place of this machine's. */
  readonly ignoreRules?: string;
  /** Set if whoever works in it can enter a view. */
  readonly mayMount?: boolean;
  /** Asks for a workspace in which any folder can be renamed, even if that takes longer to make. */
  readonly renamesFolders?: boolean;
  /** Gives the copy before it is ready. */
  readonly inBackground?: boolean;
  /** Whether a file may not be read. Its content is then kept out of the workspace's git objects. */
  readonly isHidden?: (path: string) => boolean;
}

/**
 * One project's trees, byte for byte, kept apart from the user's git data. `include` names ignored files to cover
 * as well, relative to the project.
 */
export interface SnapshotStore {
  /** The project as it stands, untracked files included. */
  capture(include: readonly string[]): Promise<Result<TreeId>>;
  changes(from: TreeId, to: TreeId): Promise<Result<readonly FileChange[]>>;
  /** A patch that `git apply` takes, binary files included. */
  patch(from: TreeId, to: TreeId): Promise<Result<string>>;
  /** The tree without the files that `isLeftOut` picks by their paths. */
  without(tree: TreeId, isLeftOut: (path: string) => boolean): Promise<Result<TreeId>>;
  merge(base: TreeId, ours: TreeId, theirs: TreeId): Promise<Result<Merge>>;
  /**
   * Makes the changes between two trees in the project, and can be run again after a crash. If any of those files
   * holds neither version, it writes nothing and returns them. It never writes outside the project or into `.git`.
   */
  apply(from: TreeId, to: TreeId): Promise<Result<{ readonly blockedBy: readonly string[] }>>;
  /** Puts the project's submodules at the commits that these leases left them at. It writes no working file. */
  moveSubmodules(team: string, keys: readonly string[]): Promise<Result<void>>;
  /**
   * A copy holding `tree`, whose `git diff` is against `base`. A lease that was never released, by this process or
   * a dead one, gets its copy back as it was left.
   */
  lease(lease: Lease): Promise<Result<WorkingCopy>>;
  /** Whether a lease that was never released has its copy on this machine. */
  isLeased(team: string, key: string): Promise<Result<boolean>>;
  /** Closes an unfinished team's workspaces, which stay on disk. Its next leases get the ignored files afresh. */
  suspend(team: string): Promise<void>;
  /** The rules that hold beside the project's `.gitignore` files, in their syntax. No tree carries them. */
  ignoreRules(): Promise<Result<string>>;
  /** Keeps a tree from being pruned until its team is discarded. */
  retain(team: string, tree: TreeId): Promise<Result<void>>;
  /** Removes a team's copies, and allows its trees to be pruned. */
  discard(team: string): Promise<void>;
  has(tree: TreeId): Promise<boolean>;
  /** A git bundle of `tree` for a store that has `known`. Refused at once past `maxBytes`. */
  pack(tree: TreeId, known: TreeId | undefined, maxBytes: number): Promise<Result<Uint8Array>>;
  /** Takes an untrusted bundle, and refuses one that is malformed or holds an unsafe path. */
  unpack(bundle: Uint8Array, tree: TreeId): Promise<Result<void>>;
}
