import { displayPath } from "../../domain/paths.js";
import { fail } from "../../domain/result.js";
import { turnsToRedo, turnsToRewind, turnsToUndo } from "../../domain/undo/history.js";
import type { Result } from "../../ports/result.js";
import type { Checkpoints, UndoHistory, UndoOffer } from "../../ports/undo.js";
import { settleAbandoned } from "./abandoned-turns.js";
import { attempt } from "./attempt.js";
import { ProjectFiles } from "./project-files.js";
import { pruneIfDue } from "./prune.js";
import { Repository, type StoreOptions } from "./repository.js";
import { changesOf, type Direction, offerRestoration, readContents } from "./restoration.js";
import type { UndoContext } from "./turn-log.js";
import { Recorder } from "./turn-recorder.js";
import { type ShelvedTurn, TurnShelf } from "./turn-shelf.js";

type Choice = (turns: readonly ShelvedTurn[]) => ShelvedTurn[];

export function createUndoHistory(
  options: StoreOptions & { readonly project: string; readonly folder?: string },
): Checkpoints & UndoHistory {
  const repository = new Repository(options);
  const context: UndoContext = {
    repository,
    project: new ProjectFiles(repository, options.project, options),
    shelf: new TurnShelf(options.stateDir),
    home: options.env.HOME,
    folder: displayPath(options.folder ?? options.project, options.project),
  };
  // A pruning that fails, as when two processes start one at once, loses nothing and is tried again later.
  const prune = () => pruneIfDue(repository, options.stateDir).catch(() => {});

  async function offer(direction: Direction, choose: Choice, ifNone: string): Promise<Result<UndoOffer>> {
    const chosen = await attempt(direction, async () => {
      const live = await settleAbandoned(context);
      if (live.length > 0) throw new Error("a turn is still changing files in this project; wait for it or stop it");
      return choose(context.shelf.settled());
    });
    if (!chosen.ok) return chosen;
    if (chosen.value.length === 0) return fail(ifNone);
    return attempt(direction, () => offerRestoration(context, chosen.value, direction));
  }

  async function diff(runIds: readonly string[]): Promise<Result<string>> {
    const text = await attempt("show the changes", async () => {
      await settleAbandoned(context);
      const turns = turnsToRewind(context.shelf.settled(), runIds);
      const changes = changesOf(turns);
      const blobs = changes.flatMap(({ before, after }) => [before?.blob ?? "", after?.blob ?? ""]);
      const { unifiedDiff } = await import("./unified-diff.js");
      return unifiedDiff(changes, await readContents(context, turns, blobs));
    });
    return text.ok && text.value === "" ? fail("No files were changed.") : text;
  }

  return {
    recordTurn: (turn, warn) => new Recorder(context, turn, warn, prune),
    undo: () => offer("undo", turnsToUndo, "Nothing to undo in this project."),
    redo: () => offer("redo", turnsToRedo, "Nothing to redo."),
    rewind: (runIds) => offer("undo", (turns) => turnsToRewind(turns, runIds), "Those turns left no changes to undo."),
    diff,
  };
}
