import { rmSync } from "node:fs";
import { type Change, UNKNOWN } from "../../../domain/undo/change.js";
import { type TurnRecord, TurnState, type WindowRecord } from "../../../domain/undo/turn-record.js";
import { tryOr } from "../../base/files/file-failures.js";
import { readRecords } from "../../base/files/journal.js";
import { isRunning } from "../../base/process/process-table.js";
import { pathIn, statOf } from "../snapshots/disk.js";
import { Manifest } from "../snapshots/manifest.js";
import { refuseNewer } from "../snapshots/repository.js";
import type { UndoContext } from "./context.js";
import { type PreviousScan, ProjectScans } from "./project-scans.js";
import { JOURNAL, TurnLog } from "./turn-log.js";
import { startOf, TURN_VERSION } from "./turn-store.js";
import { isCoveredInVersion1, upgradeRecords } from "./version-1.js";

export const HEARTBEAT_MS = 100;
/** A killed turn's last tool is taken to have run for this long after the last heartbeat. */
const AFTER_LAST_HEARTBEAT_MS = 3 * HEARTBEAT_MS;

/** Finishes the turns that killed processes left, and returns those that are still running. */
export async function finishKilledTurns(context: UndoContext): Promise<TurnState[]> {
  const running: TurnState[] = [];
  for (const folder of context.turns.running()) {
    const journal = `${folder}/${JOURNAL}`;
    const records = recordsOf(folder);
    const state = new TurnState(records);
    const { start, stoppedAt } = state;
    if (!start) {
      if (Date.now() - startOf(folder) > 60_000) rmSync(folder, { recursive: true, force: true });
    } else if (stoppedAt === undefined && isRunning(start.pid, start.stamp)) running.push(state);
    else {
      const end = stoppedAt ?? (statOf(journal)?.mtimeMs ?? 0) + AFTER_LAST_HEARTBEAT_MS;
      await finish(context, folder, records, end).catch((thrown) => {
        const wasFinishedByAnother = !statOf(journal);
        if (!wasFinishedByAnother) throw thrown;
      });
    }
  }
  return running;
}

/** A line that a crash cut short is dropped, since the change that it announced was never made. */
export function recordsOf(folder: string): TurnRecord[] {
  const records = readRecords(`${folder}/${JOURNAL}`) as TurnRecord[];
  const version = records.find((record) => record.kind === "start")?.version ?? TURN_VERSION;
  refuseNewer(folder, version, TURN_VERSION);
  return version === 1 ? upgradeRecords(records) : records;
}

/** No scan followed the last tool, so a file counts as the turn's only if it last changed before `end`. */
async function finish(context: UndoContext, folder: string, records: readonly TurnRecord[], end: number) {
  const log = new TurnLog(context, folder, records);
  const { window, writes, start } = log.state;
  const wasChangedLater = ({ path, after }: Change) =>
    after !== null && (tryOr(undefined, () => statOf(pathIn(context.root, path)))?.ctimeMs ?? 0) > end;
  const ours = (seen: Change[]) =>
    seen.flatMap((change) => {
      if (!wasChangedLater(change) || change.after?.blob === "") return change;
      // The turn may have changed it first. Undo then leaves it alone, and sets the earlier version aside.
      return change.before ? { ...change, after: UNKNOWN } : [];
    });
  const oursInWindow = (seen: Change[]) =>
    ours(start?.version === 1 ? seen.filter(({ path }) => isCoveredInVersion1(path)) : seen);
  try {
    // Finishing writes to the journal, so the time of the kill is recorded in case this process is killed too.
    log.add({ kind: "stopped", at: end });
    for (const id of [...writes.keys()]) await log.closeWrite(id, ours);
    log.scan = window && scanAt(window, folder);
    if (log.scan) await log.scanned(await new ProjectScans(context).next(log.scan), oursInWindow);
    else if (window) log.add({ kind: "uncovered", text: "What its last command changed, as a snapshot is missing." });
    log.finish();
  } finally {
    log.close();
  }
}

function scanAt({ manifest: name, leftOut, gitDirs }: WindowRecord, folder: string): PreviousScan | undefined {
  const manifest = Manifest.load(`${folder}/${name}`);
  const unseen = new Set(leftOut);
  return (
    manifest && { manifest, entries: manifest.entries, leftOut: unseen, rebuilt: unseen, gitDirs: new Set(gitDirs) }
  );
}
