import type { Result } from "./result.js";

/** What a snapshot could not save, and a command could therefore destroy for good. */
export interface Unsaved {
  /** Absolute paths. A folder's ends in a slash. */
  readonly paths: readonly string[];
  /** Files that are kept only as hard links. They survive a deletion, but not a write into the file itself. */
  readonly linked?: readonly string[] | undefined;
  /** The files among all these that a program could write into, largest first. */
  readonly exposed?: readonly string[] | undefined;
  /** Set if ordinary files are among them, as on a full disk, so that any command may lose something. It says why. */
  readonly failure?: string | undefined;
}

/**
 * Whether a process goes on, and may change more. `true` makes all that changes in the rest of the turn its work. A job
 * gives a promise that settles when it ends: with true if it finished by itself, as a server never does.
 */
export type LeftRunning = boolean | Promise<boolean>;

/** Call it when the change is over. */
export type ChangeEnded = (leftRunning?: LeftRunning) => Promise<void>;

/** Records one turn's changes. It does nothing until the first change. */
export interface TurnRecorder {
  /**
   * Call before a tool changes anything. `path` is the one file that will change. Without it, anything in the project
   * may change, and `command` says what will run. It fails if the disk refuses what must be saved, and the change must
   * then not be made.
   */
  changing(path?: string, command?: string): Promise<Result<ChangeEnded>>;
  /** What the latest snapshot could not save. */
  unsaved?(): Promise<Unsaved>;
  end(): Promise<void>;
}

export interface Checkpoints {
  /** `warn` is called if undo can't fully cover the turn. The turn then goes on. */
  recordTurn(turn: { readonly runId: string; readonly prompt: string }, warn: (text: string) => void): TurnRecorder;
}

export type UndoAction = "restore" | "delete" | "recreate";

/** Paths are relative to the project, or absolute outside it. */
export interface UndoPreview {
  /** The prompts of the turns concerned. */
  readonly prompts: readonly string[];
  readonly changes: readonly { readonly path: string; readonly action: UndoAction }[];
  /** Changes to git's data, each with a name such as "branch main". */
  readonly gitChanges: readonly { readonly name: string; readonly action: UndoAction }[];
  /** Files left alone because someone else changed them. */
  readonly skipped: readonly string[];
  /** Sentences that say what can't be restored. */
  readonly uncovered: readonly string[];
  /** Sentences that say what else the user should know, such as that a commit was already pushed. */
  readonly notes: readonly string[];
}

export interface UndoOffer extends UndoPreview {
  /** Checks each file again, and reports what it really did. */
  apply(): Promise<Result<UndoPreview>>;
}

export interface ListedTurn {
  /** 1 for the newest. */
  readonly number: number;
  readonly prompt: string;
  readonly startedAt: number;
  readonly files: number;
  readonly changedGit: boolean;
  readonly isUndone: boolean;
}

export interface TurnChoice {
  /** Only these runs count, as for one conversation. */
  readonly among?: readonly string[] | undefined;
  /** A turn's number in the list. Undo goes back to before it, and redo forward to after it. */
  readonly to?: number | undefined;
}

/** One project's turns. Each call fails, in words for the user, when there is nothing to do. */
export interface UndoHistory {
  /** Newest first. */
  list(among?: readonly string[]): Promise<Result<readonly ListedTurn[]>>;
  undo(choice?: TurnChoice): Promise<Result<UndoOffer>>;
  redo(choice?: TurnChoice): Promise<Result<UndoOffer>>;
  /** Undoes, as one, those of these runs that changed files. */
  rewind(runIds: readonly string[]): Promise<Result<UndoOffer>>;
  /** A unified diff of what these runs changed. */
  diff(runIds: readonly string[]): Promise<Result<string>>;
}
