import { count } from "../text/amounts.js";
import { type AttributedChanges, Attribution, type FileObservation, type TreeSnapshot } from "./attribution.js";
import type { TurnSummary } from "./history.js";

interface TurnStart {
  readonly kind: "start";
  readonly version: number;
  readonly runId: string;
  readonly prompt: string;
  readonly pid: number;
  readonly stamp: number;
}

interface SnapshotRecord {
  readonly kind: "snapshot";
  readonly at: number;
  /** The manifest's file name, in the turn's folder. */
  readonly manifest: string;
  readonly leftOut: readonly string[];
}

/** Paths are relative to the project, or absolute outside it. */
export type TurnRecord =
  | TurnStart
  | SnapshotRecord
  | { readonly kind: "open"; readonly id: number; readonly at: number; readonly paths?: readonly string[] | undefined }
  | { readonly kind: "close"; readonly id: number; readonly at: number; readonly missing?: string[] | undefined }
  | { readonly kind: "saw"; readonly path: string; readonly state: FileObservation | null; readonly byTool: boolean }
  | { readonly kind: "uncovered"; readonly text: string }
  | { readonly kind: "stopped"; readonly at: number };

type SnapshotLoader = (record: SnapshotRecord) => TreeSnapshot;

/** The windows of the tools that never finished. */
export function unclosedWindows(records: readonly TurnRecord[]) {
  const closed = new Set(records.flatMap((record) => (record.kind === "close" ? record.id : [])));
  return records.flatMap((record) => (record.kind === "open" && !closed.has(record.id) ? record : []));
}

/** Separates the turn's changes from the user's. A window that was never closed ends at `end`. */
export function replay(records: readonly TurnRecord[], end: number, load: SnapshotLoader): AttributedChanges {
  const closes = new Map(records.flatMap((record) => (record.kind === "close" ? [[record.id, record]] : [])));
  const attribution = new Attribution();
  for (const record of records) {
    if (record.kind === "saw") attribution.observe(record.path, record.state, record.byTool);
    if (record.kind === "snapshot") attribution.snapshot(load(record));
    if (record.kind !== "open") continue;
    const close = closes.get(record.id);
    // A file tool that finished has recorded exactly what it wrote.
    if (close && record.paths) continue;
    attribution.window({ from: record.at, to: close?.at ?? end, paths: record.paths, missing: close?.missing });
  }
  return attribution.result();
}

/** What to store of a turn. Undefined if there is nothing to undo and nothing to warn of. */
export function summarizeTurn(
  records: readonly TurnRecord[],
  { changes, skipped, movedIn }: AttributedChanges,
  exists: (path: string) => boolean,
): TurnSummary | undefined {
  const start = records.find((record) => record.kind === "start");
  const snapshots = records.filter((record) => record.kind === "snapshot");
  const uncovered = records.flatMap((record) => (record.kind === "uncovered" ? record.text : []));
  // A turn that only deleted ignored files is kept for this, or undo would revert the turn before it instead.
  const lost = snapshots[0]?.leftOut.filter((path) => !exists(path)) ?? [];
  if (lost.length > 0) uncovered.push(`${someOf(lost)} went during the turn, and can't be brought back.`);
  for (const path of movedIn) uncovered.push(`${path} was moved from a place that undo doesn't cover, and stays.`);
  if (!start || [changes, skipped, uncovered].every(({ length }) => length === 0)) return undefined;

  if (snapshots.length > 0) {
    const leftOut = [...new Set(snapshots.flatMap((snapshot) => snapshot.leftOut))];
    const examples = leftOut.length > 0 ? ` (${someOf(leftOut)})` : "";
    uncovered.push(
      `What commands did to ignored or very large files${examples}, to git's own data, or outside the project.`,
    );
    if (unclosedWindows(records).some(({ paths }) => !paths)) {
      uncovered.push("The turn was killed during a command, so a file that you deleted since may come back too.");
    }
  }
  return { runId: start.runId, prompt: start.prompt, changes, spared: skipped, uncovered };
}

function someOf(paths: readonly string[]): string {
  return paths.slice(0, 5).join(", ") + (paths.length > 5 ? ` and ${count(paths.length - 5, "other")}` : "");
}
