import type { Result } from "../../ports/result.js";
import type { TreeId } from "../../ports/snapshots.js";
import type { TaskStage } from "../../ports/team-store.js";
import { resolvePath } from "../paths.js";
import { fail, ok } from "../result.js";
import { orderCheck } from "./orders.js";
import { afterError, broken, giveUp, type NextStage, sendBack } from "./setbacks.js";
import type { Team } from "./team.js";
import type { TaskState } from "./team-state.js";

type Checking = Extract<TaskStage, { kind: "checking" }>;
type Landing = Extract<TaskStage, { kind: "landing" }>;

/** How often a landing starts over because the user edited one of its files while the checks ran. */
const MAX_RESTARTS = 3;
const ADDED_CONFLICT_MARKER = /^\+(<{7}|>{7}) /m;

/** Merges a task's work with the project as it is now, checks exactly that tree, and writes it. */
export async function land(team: Team, task: TaskState, work: Checking, restarts = 0): NextStage {
  const { snapshots } = team.parts;
  const now = await observeProject(team);
  if (!now.ok) return broken(team, now.error);
  const merge = await snapshots.merge(work.base, now.value, work.tree);
  if (!merge.ok) return broken(team, merge.error);
  const { tree, conflicts } = merge.value;
  const restart = { base: now.value, tree, editsSeen: team.state.outsideEdits.length };

  const userEdits = team.state.outsideEdits.slice(work.editsSeen);
  const clashes = conflicts.filter((path) => userEdits.includes(path));
  if (clashes.length > 0) return giveUp(team, task, clashWithUser(clashes), work);
  if (conflicts.length > 0) {
    const feedback = `It conflicts with work that landed meanwhile, in ${conflicts.join(", ")}. Your copy now holds both, with conflict markers. Resolve them, keeping what both sides meant.`;
    return sendBack(team, task, work, feedback, { ...restart, conflicted: true });
  }

  const changes = await snapshots.changes(now.value, tree);
  if (!changes.ok) return broken(team, changes.error);
  const files = changes.value.map(({ path }) => path);
  const objection = await objectionTo(team, task, work, files);
  if (objection) return sendBack(team, task, work, objection, restart);

  const gatesAll = team.state.baselinePassed && files.length > 0;
  const checks = new Set(
    [task.verify, gatesAll ? team.state.charter.plan.verify : undefined].flatMap((check) => check || []),
  );
  for (const command of checks) {
    const { error, passed, text } = await orderCheck(team, command, tree, task);
    if (error) return afterError(team, task, error, work);
    const feedback = `The check \`${command}\` failed on your work merged with the team's, which your copy now holds:\n${text}`;
    if (!passed) return sendBack(team, task, work, feedback, restart);
  }

  const landing: Landing = { ...work, ...restart, kind: "landing", files, checked: checks.size > 0 };
  if (team.parts.host.run.haltedBy || !(await team.advance(task, landing))) return undefined;
  return write(team, task, landing, restarts);
}

/** Writes a checked tree into the project. After a crash it runs again, and finishes the job. */
export async function write(team: Team, task: TaskState, landing: Landing, restarts = 0): NextStage {
  const { snapshots, recorder, host } = team.parts;
  const { base, tree, notes, files, checked } = landing;
  const changing = [];
  for (const file of files) changing.push(await recorder?.changing(resolvePath(host.project, file)));
  const applied = await snapshots.apply(base, tree);
  for (const changed of changing) await changed?.();

  if (!applied.ok) return giveUp(team, task, `It could not be written to the project: ${applied.error}`, landing);
  const { blockedBy } = applied.value;
  if (blockedBy.length === 0) return { kind: "completed", notes, files, checked, tree };
  if (restarts === MAX_RESTARTS) return giveUp(team, task, clashWithUser(blockedBy), landing);
  const { attempt, editsSeen, approvedPlan } = landing;
  const work: Checking = { kind: "checking", attempt, base, tree, editsSeen, approvedPlan, notes };
  return (await team.advance(task, work)) ? land(team, task, work, restarts + 1) : undefined;
}

/** Captures the project, and notes which files someone outside the team has changed. */
export async function observeProject(team: Team): Promise<Result<TreeId>> {
  const { snapshots } = team.parts;
  const now = await snapshots.capture(team.state.ownedFiles);
  if (!now.ok || now.value === team.state.head) return now;
  const changes = await snapshots.changes(team.state.head, now.value);
  if (!changes.ok) return changes;
  await snapshots.retain(team.name, now.value);
  const saved = await team.record({ type: "edited", tree: now.value, paths: changes.value.map(({ path }) => path) });
  return saved ? ok(now.value) : fail("the team's journal can't be written");
}

async function objectionTo(team: Team, task: TaskState, work: Checking, files: readonly string[]) {
  const trespasses = team.state.offLimitsTo(task).filter((path) => files.includes(path));
  if (trespasses.length > 0) {
    return `It changes ${trespasses.join(", ")}, which another unfinished task owns. Take that change back.`;
  }
  const patch = work.conflicted ? await team.parts.snapshots.patch(work.base, work.tree) : undefined;
  return patch?.ok && ADDED_CONFLICT_MARKER.test(patch.value) ? "It still holds conflict markers." : undefined;
}

function clashWithUser(paths: readonly string[]): string {
  return `It would overwrite an edit that was made meanwhile to ${paths.join(", ")}.`;
}
