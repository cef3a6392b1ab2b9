import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { displayPath } from "../../domain/paths.js";
import { fail } from "../../domain/result.js";
import { type Change, combine, isFolder, reversed, sameState } from "../../domain/undo/change.js";
import type { UndoOffer, UndoPreview } from "../../ports/undo.js";
import { ifPresent } from "../base/files/file-failures.js";
import { attempt } from "./attempt.js";
import { entriesIn, parentsOf } from "./file-names.js";
import { objectId } from "./object-ids.js";
import { type Plan, planRewrite, rewrite, type Step, withFoldersUnlocked } from "./rewrite.js";
import type { UndoContext } from "./turn-log.js";
import { type ShelvedTurn, savedBytesFolder } from "./turn-shelf.js";

export type Direction = "undo" | "redo";

export function changesOf(turns: readonly ShelvedTurn[]): Change[] {
  return combine(turns.flatMap(({ changes }) => changes));
}

/** Throws if any is missing, so that nothing is restored by halves. */
export async function readContents(context: UndoContext, turns: readonly ShelvedTurn[], blobs: readonly string[]) {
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

export async function offerRestoration(
  context: UndoContext,
  turns: readonly ShelvedTurn[],
  direction: Direction,
): Promise<UndoOffer> {
  const { root } = context.project;
  const changes = changesOf(turns)
    .map((change) => (direction === "undo" ? reversed(change) : change))
    .map((change) => ({ ...change, path: resolve(root, change.path) }));
  const blobs = changes.flatMap(({ after }) => after?.blob ?? []);
  const contents = await readContents(context, turns, blobs);
  const shown = (path: string) => displayPath(path, root);

  const describe = ({ steps, blocked }: Plan): UndoPreview => {
    const staying = foldersThatStay(steps);
    // A folder that comes or goes with the files in it needs no line of its own.
    const implied = new Set(steps.flatMap(({ path }) => parentsOf(path)));
    const goesWithoutSaying = ({ path, found, after }: Step) => implied.has(path) && !(found && after);
    const listed = steps.filter((step) => !staying.has(step.path) && !goesWithoutSaying(step));
    const interrupted = direction === "undo" ? steps.filter((step) => step.interrupted) : [];
    const spared = [...blocked.map(({ path }) => shown(path)), ...turns.flatMap((turn) => turn.spared)];
    const changed = new Set(steps.map(({ path }) => shown(path)));
    return {
      prompts: [...new Map(turns.map(({ runId, prompt }) => [runId, prompt])).values()],
      changes: listed.map((step) => ({ path: shown(step.path), action: actionOf(step) })).sort(byPath),
      skipped: [...new Set(spared)].filter((path) => !changed.has(path)).sort(),
      uncovered: [
        ...new Set(turns.flatMap(({ uncovered }) => uncovered)),
        ...interrupted.map(({ path }) => `${shown(path)} goes back only as far as your own edit to it.`),
        ...[...staying].map((path) => `The folder ${shown(path)} stays, since it holds other files.`),
      ],
    };
  };

  async function apply() {
    const lock = context.shelf.lock();
    if (!lock.ok) return fail(`Can't ${direction} now, and nothing was changed: ${lock.error.message}.`);
    const applied = await attempt(`finish the ${direction}`, async () => {
      const plan = planRewrite(changes, sameState);
      const done = describe(plan);
      withFoldersUnlocked(plan.steps, () => rewrite(plan.steps, contents, true));
      context.shelf.mark(turns, direction === "undo");
      return done;
    });
    lock.value.release();
    if (applied.ok) return applied;
    return fail(`${applied.error} Some files may have changed already. Put that right, then ${direction} again.`);
  }
  return { ...describe(planRewrite(changes, sameState)), apply };
}

function foldersThatStay(steps: readonly Step[]): Set<string> {
  const removed = new Set(steps.filter(({ after }) => !after).map(({ path }) => path));
  const folders = steps.filter(({ found, after }) => isFolder(found) && !after).map(({ path }) => path);
  const staying = new Set<string>();
  for (const folder of folders.sort().reverse()) {
    const held = entriesIn(folder).map(({ name }) => `${folder}/${name}`);
    if (held.some((path) => !removed.has(path) || staying.has(path))) staying.add(folder);
  }
  return staying;
}

function actionOf({ found, after }: Step): "restore" | "delete" | "recreate" {
  if (!after) return "delete";
  return found ? "restore" : "recreate";
}

function byPath(one: { path: string }, other: { path: string }): number {
  return one.path < other.path ? -1 : 1;
}
