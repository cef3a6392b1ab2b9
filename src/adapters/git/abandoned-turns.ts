import { isRunning } from "../base/process/process-table.js";
import { statOf } from "./disk.js";
import { lastSignOfLife, readJournal } from "./turn-journal.js";
import { TurnLog, type UndoContext } from "./turn-log.js";
import { refuseNewer, startOf } from "./turn-shelf.js";

/** Settles the turns that killed processes left. Returns the run ids of those that are still going. */
export async function settleAbandoned(context: UndoContext): Promise<string[]> {
  const live: string[] = [];
  for (const folder of context.shelf.running()) {
    const records = readJournal(folder);
    const start = records.find((record) => record.kind === "start");
    if (!start) {
      if (Date.now() - startOf(folder) > 60_000) context.shelf.drop(folder);
      continue;
    }
    refuseNewer(start.version, folder);
    const recorded = records.find((record) => record.kind === "stopped");
    if (!recorded && isRunning(start.pid, start.stamp)) {
      live.push(start.runId);
      continue;
    }
    // Settling writes to the journal, so the time of death is put on record in case this process is killed too.
    const at = recorded?.at ?? lastSignOfLife(folder);
    try {
      const log = new TurnLog(context, folder, records, () => {});
      if (!recorded) log.add({ kind: "stopped", at });
      await log.settle(at);
    } catch (thrown) {
      const settledByAnother = !statOf(`${folder}/journal.jsonl`);
      if (!settledByAnother) throw thrown;
    }
  }
  return live;
}
