import { displayPath, isInside } from "../../domain/paths.js";
import { fail } from "../../domain/result.js";
import { withoutOthersChanges } from "../../domain/undo/attribution.js";
import { blobsOf, combine } from "../../domain/undo/change.js";
import { HOME_LIMITS, LIMITS, ROOT_LIMITS, type UndoLimits } from "../../domain/undo/coverage.js";
import { locate } from "../../domain/undo/git-data.js";
import {
  type Direction,
  listTurns,
  type Selection,
  turnsToRedo,
  turnsToRewind,
  turnsToUndo,
} from "../../domain/undo/history.js";
import { changesOf, headsOf } from "../../domain/undo/turn.js";
import type { Result } from "../../ports/result.js";
import type { Checkpoints, TurnChoice, UndoHistory, UndoOffer } from "../../ports/undo.js";
import { asResult } from "../base/files/file-failures.js";
import { pruneIfDue } from "./prune.js";
import { IgnoreRules } from "./snapshots/ignore-rules.js";
import { isStoredBlob } from "./snapshots/object-ids.js";
import { excludedFrom, Repository, type StoreOptions } from "./snapshots/repository.js";
import type { UndoContext } from "./undo/context.js";
import { formerProjectOf } from "./undo/former-project.js";
import { KeptFiles } from "./undo/kept-files.js";
import { finishKilledTurns } from "./undo/killed-turns.js";
import { createOffer } from "./undo/offer.js";
import { ProjectScans } from "./undo/project-scans.js";
import { GitTurnRecorder } from "./undo/turn-recorder.js";
import { type StoredTurn, TurnStore } from "./undo/turn-store.js";
import { importSavedBytes } from "./undo/version-1.js";

interface UndoOptions extends StoreOptions {
  readonly project: string;
  readonly folder?: string;
  readonly limits?: Partial<UndoLimits>;
  /** Where another project's turns are stored. */
  readonly stateDirOf?: (project: string) => string;
}

type TurnSelector = (turns: readonly StoredTurn[], choice: TurnChoice) => Selection<StoredTurn>;

/** A larger file is named in a diff, and not shown. */
const MAX_DIFFED_BYTES = 2 ** 23;

export function createUndoHistory(options: UndoOptions): Checkpoints & UndoHistory {
  const context = contextOf(options);
  const { repository } = context;
  const scans = new ProjectScans(context);
  // A pruning that fails loses nothing, and is tried again later.
  const prune = () => pruneIfDue(repository, options.stateDir, context.limits.storeBytes).catch(() => {});

  /** The finished turns, each with only its own changes, and the runs that are still at work. */
  async function loadTurns() {
    const running = await finishKilledTurns(context);
    const finished = context.turns.finished();
    const turns = finished.map((turn) => withoutOthersChanges(turn, [...finished, ...running]));
    return { turns, runningIds: running.flatMap(({ start }) => start?.runId ?? []) };
  }

  function openContents(turns: readonly StoredTurn[]): void {
    repository.open();
    for (const { folder } of turns) importSavedBytes(repository, folder);
  }

  /** The history that a command line means, if it isn't this one. */
  function formerHistory(among: TurnChoice["among"]): UndoHistory | undefined {
    const { stateDirOf, folder = options.project } = options;
    if (among || !stateDirOf || context.turns.hasAny()) return undefined;
    const project = formerProjectOf(folder, stateDirOf);
    return project ? createUndoHistory({ ...options, project, stateDir: stateDirOf(project) }) : undefined;
  }

  async function offer(direction: Direction, select: TurnSelector, choice: TurnChoice, ifNone: string) {
    const former = formerHistory(choice.among);
    if (former) return former[direction](choice);
    const offered = await asResult(direction, async (): Promise<UndoOffer | undefined> => {
      const { turns, runningIds } = await loadTurns();
      if (runningIds.some((id) => choice.among?.includes(id) ?? true))
        throw new Error("a turn is still changing files in this project; wait for it or stop it");
      const selection = select(turns, choice);
      if (selection.turns.length === 0) return undefined;
      openContents(selection.turns);
      return createOffer(context, selection, direction);
    });
    if (!offered.ok) return offered;
    return offered.value ? { ...offered, value: offered.value } : fail(ifNone);
  }

  async function diff(runIds: readonly string[]): Promise<Result<string>> {
    const text = await asResult("show the changes", async () => {
      const { turns } = turnsToRewind((await loadTurns()).turns, runIds);
      const gitDirs = headsOf(turns);
      const changes = combine(changesOf(turns)).filter(({ path }) => !locate(path, gitDirs));
      if (changes.length === 0) return "";
      openContents(turns);
      const sizes = await repository.sizesOf(blobsOf(changes).filter(isStoredBlob));
      const shown = [...sizes].flatMap(([blob, size]) => (size <= MAX_DIFFED_BYTES ? blob : []));
      const { unifiedDiff } = await import("./undo/unified-diff.js");
      return unifiedDiff(changes, await repository.readBlobs(shown));
    });
    return text.ok && text.value === "" ? fail("No files were changed.") : text;
  }

  return {
    recordTurn: (turn, warn) => new GitTurnRecorder(context, scans, turn, warn, prune),
    list: (among) =>
      formerHistory(among)?.list() ??
      asResult("list the turns", async () => listTurns((await loadTurns()).turns, among)),
    undo: (choice = {}) => offer("undo", turnsToUndo, choice, nothingTo("undo", choice)),
    redo: (choice = {}) => offer("redo", turnsToRedo, choice, nothingTo("redo", choice)),
    rewind: (among) =>
      offer("undo", (turns) => turnsToRewind(turns, among), { among }, "Those turns left no changes to undo."),
    diff,
  };
}

function contextOf(options: UndoOptions): UndoContext {
  const { project: root, env } = options;
  const repository = new Repository(options);
  const usualLimits = process.getuid?.() === 0 ? ROOT_LIMITS : LIMITS;
  const holdsHome = env.HOME !== undefined && isInside(env.HOME, root);
  return {
    root,
    folder: displayPath(options.folder ?? root, root),
    excluded: excludedFrom(root, options),
    limits: { ...(holdsHome ? HOME_LIMITS : usualLimits), ...options.limits },
    repository,
    rules: new IgnoreRules(repository, env),
    kept: new KeptFiles(repository.gitDir),
    turns: new TurnStore(options.stateDir),
  };
}

function nothingTo(direction: Direction, { among, to }: TurnChoice): string {
  if (to !== undefined) return `There is no turn ${to} to ${direction}. --list shows the turns.`;
  if (direction === "redo") return "Nothing to redo.";
  return `Nothing to undo in this ${among ? "conversation" : "project"}.`;
}
