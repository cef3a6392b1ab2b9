import type { Result } from "./result.js";

/** Records one turn's changes. It does nothing until the first change. */
export interface TurnRecorder {
  /**
   * Call before a tool changes anything, and call what it returns afterwards. `path` is the one file that will change,
   * which is saved even if it is ignored; without it, anything in the project may change. It fails if the disk
   * refuses what must be saved, and the change must then not be made.
   */
  changing(path?: string): Promise<Result<() => Promise<void>>>;
  end(): Promise<void>;
}

export interface Checkpoints {
  /** `warn` is called if undo can't fully cover the turn, as without git. The turn then goes on. */
  recordTurn(turn: { readonly runId: string; readonly prompt: string }, warn: (text: string) => void): TurnRecorder;
}

/** Paths are relative to the project, or absolute outside it. */
export interface UndoPreview {
  /** The prompts of the turns concerned. */
  readonly prompts: readonly string[];
  readonly changes: readonly { readonly path: string; readonly action: "restore" | "delete" | "recreate" }[];
  /** Files left alone because the user changed them. */
  readonly skipped: readonly string[];
  /** Sentences that say what can't be restored. */
  readonly uncovered: readonly string[];
}

export interface UndoOffer extends UndoPreview {
  /** Checks each file again, and reports what it really did. */
  apply(): Promise<Result<UndoPreview>>;
}

/** One project's turns. Each call fails, in words for the user, when there is nothing to do. */
export interface UndoHistory {
  undo(): Promise<Result<UndoOffer>>;
  redo(): Promise<Result<UndoOffer>>;
  /** Undoes, as one, those of these runs that changed files. */
  rewind(runIds: readonly string[]): Promise<Result<UndoOffer>>;
  /** A unified diff of what these runs changed. */
  diff(runIds: readonly string[]): Promise<Result<string>>;
}
