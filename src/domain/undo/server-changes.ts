import { type Change, isFolder, UNKNOWN } from "./change.js";
import { locate } from "./git-data.js";
import type { Step } from "./turn.js";

export interface ServerStep {
  readonly step: Step;
  /** The files that undo will leave as they are. */
  readonly staying: readonly string[];
}

/**
 * While only a server or a watcher runs, a change is as likely to be the user's. So undo takes nothing away: it brings
 * back what was deleted, leaves what is new, and sets aside the earlier version of a file that was edited.
 */
export function withOnlyLosses(step: Step): ServerStep {
  const gitDirs = new Set(Object.keys(step.heads ?? {}));
  const deleted = new Set(step.changes.flatMap(({ path, after }) => (after ? [] : path)));
  const changes: Change[] = [];
  const staying: string[] = [];
  for (const change of step.changes) {
    const { path, before, after } = change;
    const gitDir = locate(path, gitDirs)?.gitDir;
    if (deleted.has(gitDir ?? path)) changes.push(change);
    else if (gitDir === undefined && !isFolder(before ?? after)) {
      staying.push(path);
      if (before) changes.push({ ...change, after: UNKNOWN });
    }
  }
  const heads = Object.entries(step.heads ?? {}).filter(([gitDir]) => deleted.has(gitDir));
  return { step: { ...step, changes, heads: Object.fromEntries(heads) }, staying };
}
