import type { Result } from "../../../ports/result.js";
import type { TreeId } from "../../../ports/snapshots.js";
import type { TaskStage } from "../../../ports/team-store.js";
import { resolvePath } from "../../paths.js";
import { fail, ok } from "../../result.js";
import { orderCheck } from "../lead/jobs.js";
import { afterError, broken, giveUp, type NextStage, sendBack } from "../lead/task-failures.js";
import type { Team } from "../lead/team.js";
import type { TaskState } from "../lead/team-state.js";
import { clashWithIgnored, clashWithUser, conflictFeedback, trespass, unresolvedConflict } from "./merge-checks.js";

type Checking = Extract<TaskStage, { kind: "checking" }>;
type Landing = Extract<TaskStage, { kind: "landing" }>;

/** How often a landing starts over because someone changed the project while its checks ran. */
const MAX_RESTARTS = 2;

/** Merges a task's work with the project as it is now, checks exactly that tree, and writes it. */
export async function land(team: Team, task: TaskState, checking: Checking, restarts = 0): NextStage {
  const { snapshots } = team.parts;
  const unresolved = await unresolvedConflict(team, checking);
  if (unresolved) return sendBack(team, task, checking, unresolved);
  const work = { ...checking, conflict: undefined };

  const now = await observeProject(team);
  if (!now.ok) return broken(team, now.error);
  const merge = await snapshots.merge(work.base, now.value, work.tree);
  if (!merge.ok) return broken(team, merge.error);
  const { tree, conflicts } = merge.value;
  const merged = { base: now.value, tree, editsSeen: team.state.outsideEdits.length };
  const userEdits = team.state.outsideEdits.slice(work.editsSeen);
  const clashes = conflicts.filter((path) => userEdits.includes(path));
  if (clashes.length > 0) return giveUp(team, task, clashWithUser(clashes), work);
  if (conflicts.length > 0) {
    const conflict = { paths: conflicts, theirs: now.value, merged: tree, own: { base: work.base, tree: work.tree } };
    return sendBack(team, task, work, conflictFeedback(conflicts), { ...merged, conflict });
  }

  const changes = await snapshots.changes(now.value, tree);
  if (!changes.ok) return broken(team, changes.error);
  const files = changes.value.map(({ path }) => path);
  const objection = trespass(team, task, files);
  if (objection) return sendBack(team, task, work, objection, merged);

  const checks = team.state.checksFor(task, files.length > 0);
  for (const command of checks) {
    const { error, passed, text } = await orderCheck(team, command, merged, task);
    if (error) return afterError(team, task, error, work);
    const feedback = `The check \`${command}\` failed on your work merged with the team's, which your copy now holds:\n${text}`;
    if (!passed) return sendBack(team, task, work, feedback, merged);
  }
  const later = checks.length > 0 ? await observeProject(team) : now;
  const hasMoved = !later.ok || later.value !== now.value;
  if (hasMoved && restarts < MAX_RESTARTS) return land(team, task, work, restarts + 1);

  const landing: Landing = { ...work, ...merged, kind: "landing", files, checked: checks.length > 0 && !hasMoved };
  if (team.parts.host.run.haltedBy || !(await team.advance(task, landing))) return undefined;
  return write(team, task, landing, restarts);
}

/** Writes a checked tree into the project. After a crash it runs again, and finishes the job. */
export async function write(team: Team, task: TaskState, landing: Landing, restarts = 0): NextStage {
  const { snapshots, recorder, host } = team.parts;
  const { base, tree, notes, files, checked } = landing;
  const changing = [];
  for (const file of files) changing.push(await host.run.changing(resolvePath(host.project, file), recorder));
  const isUndoable = !recorder || changing.every(Boolean);
  const applied = isUndoable ? await snapshots.apply(base, tree) : undefined;
  for (const changed of changing) await changed?.();

  if (!applied) return undefined;
  if (!applied.ok) return giveUp(team, task, `It could not be written to the project: ${applied.error}`, landing);
  const { blockedBy } = applied.value;
  if (blockedBy.length === 0) return { kind: "completed", notes, files, checked, tree };
  const { attempt, editsSeen, approvedPlan } = landing;
  const work: Checking = { kind: "checking", attempt, base, tree, editsSeen, approvedPlan, notes };
  // If the project is as it was checked, then what is in the way is in no snapshot.
  const now = await observeProject(team);
  if (now.ok && now.value === base) return sendBack(team, task, work, clashWithIgnored(blockedBy));
  if (restarts >= MAX_RESTARTS) {
    return giveUp(team, task, `It would overwrite ${blockedBy.join(", ")}, which keeps changing.`, landing);
  }
  return (await team.advance(task, work)) ? land(team, task, work, restarts + 1) : undefined;
}

/** Captures the project, and notes which files someone outside the team has changed. */
export async function observeProject(team: Team): Promise<Result<TreeId>> {
  const { snapshots } = team.parts;
  const now = await snapshots.capture(team.state.coveredFiles);
  if (!now.ok || now.value === team.state.head) return now;
  const changes = await snapshots.changes(team.state.head, now.value);
  if (!changes.ok) return changes;
  await snapshots.retain(team.name, now.value);
  const saved = await team.record({ type: "edited", tree: now.value, paths: changes.value.map(({ path }) => path) });
  return saved ? ok(now.value) : fail("the team's journal can't be written");
}
