import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { displayPath } from "../../domain/paths.js";
import { fail } from "../../domain/result.js";
import { blobsOf, combine, type RewritePlan, reversed, sameState } from "../../domain/undo/change.js";
import { type Direction, previewOf, turnsToRedo, turnsToRewind, turnsToUndo } from "../../domain/undo/history.js";
import type { Result } from "../../ports/result.js";
import type { Checkpoints, UndoHistory, UndoOffer } from "../../ports/undo.js";
import { asResult, ifPresent } from "../base/files/file-failures.js";
import { pruneIfDue } from "./prune.js";
import { namesIn } from "./snapshots/file-names.js";
import { objectId } from "./snapshots/object-ids.js";
import { ProjectFiles } from "./snapshots/project-files.js";
import { Repository, type StoreOptions } from "./snapshots/repository.js";
import { planRewrite, rewrite, withFoldersUnlocked } from "./snapshots/rewrite.js";
import { recoverAbandonedTurns, type UndoContext } from "./undo/turn-log.js";
import { GitTurnRecorder } from "./undo/turn-recorder.js";
import { type StoredTurn, savedBytesFolder, TurnStore } from "./undo/turn-store.js";

type TurnSelector = (turns: readonly StoredTurn[]) => StoredTurn[];

export function createUndoHistory(
  options: StoreOptions & { readonly project: string; readonly folder?: string },
): Checkpoints & UndoHistory {
  const repository = new Repository(options);
  const context: UndoContext = {
    repository,
    project: new ProjectFiles(repository, options.project, options),
    turns: new TurnStore(options.stateDir),
    home: options.env.HOME,
    folder: displayPath(options.folder ?? options.project, options.project),
  };
  // A pruning that fails, as when two processes start one at once, loses nothing and is tried again later.
  const prune = () => pruneIfDue(repository, options.stateDir).catch(() => {});

  async function offer(direction: Direction, select: TurnSelector, ifNone: string): Promise<Result<UndoOffer>> {
    const selected = await asResult(direction, async () => {
      const { anyRunning } = await recoverAbandonedTurns(context);
      if (anyRunning) throw new Error("a turn is still changing files in this project; wait for it or stop it");
      return select(context.turns.finished());
    });
    if (!selected.ok) return selected;
    if (selected.value.length === 0) return fail(ifNone);
    return asResult(direction, () => createOffer(context, selected.value, direction));
  }

  async function diff(runIds: readonly string[]): Promise<Result<string>> {
    const text = await asResult("show the changes", async () => {
      await recoverAbandonedTurns(context);
      const turns = turnsToRewind(context.turns.finished(), runIds);
      const changes = combine(turns.flatMap((turn) => turn.changes));
      const { unifiedDiff } = await import("./undo/unified-diff.js");
      return unifiedDiff(changes, await readContents(context, turns, blobsOf(changes)));
    });
    return text.ok && text.value === "" ? fail("No files were changed.") : text;
  }

  return {
    recordTurn: (turn, warn) => new GitTurnRecorder(context, turn, warn, prune),
    undo: () => offer("undo", turnsToUndo, "Nothing to undo in this project."),
    redo: () => offer("redo", turnsToRedo, "Nothing to redo."),
    rewind: (runIds) => offer("undo", (turns) => turnsToRewind(turns, runIds), "Those turns left no changes to undo."),
    diff,
  };
}

/** Reads blobs from the turns' folders or the repository. Throws if any is missing, so that no undo is partial. */
async function readContents(context: UndoContext, turns: readonly StoredTurn[], blobs: readonly string[]) {
  const contents = new Map<string, Buffer>();
  for (const blob of new Set(blobs.filter(Boolean))) {
    for (const { folder } of turns) {
      const bytes = ifPresent(() => readFileSync(`${savedBytesFolder(folder)}/${blob}`));
      if (bytes && objectId("blob", bytes) === blob) contents.set(blob, bytes);
    }
  }
  const others = blobs.filter((blob) => blob && !contents.has(blob));
  if (others.length > 0) context.repository.open();
  return new Map([...contents, ...(await context.repository.readBlobs(others))]);
}

async function createOffer(context: UndoContext, turns: StoredTurn[], direction: Direction): Promise<UndoOffer> {
  const { root } = context.project;
  const changes = combine(turns.flatMap((turn) => turn.changes))
    .map((change) => (direction === "undo" ? reversed(change) : change))
    .map((change) => ({ ...change, path: resolve(root, change.path) }));
  const blobs = changes.flatMap(({ after }) => after?.blob ?? []);
  const contents = await readContents(context, turns, blobs);
  const describe = (plan: RewritePlan) => previewOf(plan, turns, direction, { root, namesIn });

  async function apply() {
    const lock = context.turns.lock();
    if (!lock.ok) return fail(`Can't ${direction} now, and nothing was changed: ${lock.error.message}.`);
    const applied = await asResult(`finish the ${direction}`, async () => {
      const plan = planRewrite(changes, sameState);
      const done = describe(plan);
      withFoldersUnlocked(plan.steps, () => rewrite(plan.steps, contents, true));
      context.turns.mark(turns, direction === "undo");
      return done;
    });
    lock.value.release();
    if (applied.ok) return applied;
    return fail(`${applied.error} Some files may have changed already. Put that right, then ${direction} again.`);
  }
  return { ...describe(planRewrite(changes, sameState)), apply };
}
