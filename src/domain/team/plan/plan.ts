import type { Result } from "../../../ports/result.js";
import type { PlannedTask, TaskSpec, TeammateSpec, TeamPlan } from "../../../ports/team.js";
import { isObject } from "../../json.js";
import { displayPath, isInside, resolvePath } from "../../paths.js";
import { matchesPath } from "../../permissions/wildcards.js";
import { fail, ok } from "../../result.js";
import { clipMiddle } from "../../text/clip.js";
import { dependentsOf, downstreamOf, findCycle } from "./graph.js";

const STOP_WORDS =
  /^(a|all|an|and|any|are|as|at|be|by|do|for|from|in|into|is|it|its|of|on|or|our|that|the|their|this|to|with|you|your)$/;
const MAX_CYCLE_CHARS = 2000;

const ENTRY_FILE = /(^|\/)(main|index)\.(?!(md|mdx|rst|txt|html?|s?css|less|json|ya?ml)$)\w+$/i;
/** These words alone say little, as in "the main heading" or "the wire format". */
const INTEGRATION_PHRASES = [
  /\bentry[ -]?point\b/i,
  /(^|[.;:\n]\s*|\b(and|then|to)\s+)(wire|integrate)\b/i,
  /\bmain (file|module|entry|function|script|program|app|application|package|loop)\b/i,
  /\bmain\b(?![*_`"' -]+\w)/i,
];

export type IntegrationTest = (task: TaskSpec) => boolean;

/** The plan with each path relative to the working folder, so that it means the same wherever the project lies. */
export function withRelativeTargets(plan: TeamPlan, folder: string, project: string): TeamPlan {
  const toRoot = "../".repeat(folder.slice(project.length).split("/").length - 1);
  const relative = (path: string) => {
    if (!isInside(path, project)) return path;
    return isInside(path, folder) ? displayPath(path, folder) : toRoot + displayPath(path, project);
  };
  const tasks = plan.tasks.map((task) =>
    task.target_file ? { ...task, target_file: relative(task.target_file) } : task,
  );
  return { ...plan, tasks, ...(plan.protect && { protect: plan.protect.map(relative) }) };
}

/** Checks a plan, and works out its dependencies and assignments. `folder` is relative to the project. */
export function resolvePlan(
  plan: TeamPlan,
  folder: string,
  isIntegration: IntegrationTest = looksLikeIntegration,
): Result<PlannedTask[]> {
  const owned = plan.tasks.map(({ target_file }) => (target_file ? projectPath(folder, target_file) : undefined));
  const problem =
    teammateProblem(plan) ??
    targetProblem(plan.tasks, owned) ??
    protectionProblem(plan, folder, owned) ??
    optionProblem(plan.tasks) ??
    dependencyProblem(plan.tasks);
  if (problem) return fail(problem);
  const graph = withIntegrationDependencies(plan.tasks, isIntegration);
  const assignees = plan.auto_assign === false ? [] : assignByKeyword(plan.teammates, plan.tasks);
  return ok(
    plan.tasks.map((task, index) => ({
      ...task,
      index,
      depends_on: graph[index] ?? [],
      owns: owned[index] ?? undefined,
      assignee: assignees[index],
    })),
  );
}

/** The plan's `protect`, relative to the project. */
export function protectedGlobs({ protect = [] }: TeamPlan, folder: string): string[] {
  return protect.flatMap((glob) => projectPath(folder, glob) ?? []);
}

/** Whether two plans say the same, in whatever order their keys are written. */
export function isSamePlan(one: TeamPlan, other: TeamPlan): boolean {
  const sorted = (_key: string, value: unknown) =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  return JSON.stringify(one, sorted) === JSON.stringify(other, sorted);
}

/** Null for a path that leaves the project. */
function projectPath(folder: string, path: string): string | null {
  // No real path holds a NUL, so a target can't leave this stand-in root and come back into it by name.
  const root = "/\0";
  const resolved = resolvePath(resolvePath(root, folder), path);
  return resolved.startsWith(`${root}/`) ? displayPath(resolved, root) : null;
}

function label(tasks: readonly TaskSpec[], index: number): string {
  return `task ${index} ("${tasks[index]?.title}")`;
}

function teammateProblem({ teammates, tasks }: TeamPlan): string | undefined {
  if (teammates.length === 0) return "The plan has no teammates. Add at least one.";
  if (tasks.length === 0) return "The plan has no tasks. Add at least one.";
  const repeated = teammates.find(({ name }, index) => teammates.findIndex((other) => other.name === name) < index);
  return repeated && `Two teammates are named "${repeated.name}". Give each its own name.`;
}

function targetProblem(tasks: readonly TaskSpec[], owned: readonly (string | null | undefined)[]): string | undefined {
  const owners = new Map<string, number>();
  for (const [index, path] of owned.entries()) {
    if (path === null) return `The target_file of ${label(tasks, index)} is not a file inside the project.`;
    if (path === undefined) continue;
    const owner = owners.get(path.normalize());
    if (owner !== undefined) {
      const both = `${label(tasks, owner)} and ${label(tasks, index)}`;
      return `Conflicting task ownership: ${both} both have the target_file ${path}. Join them, or split the file.`;
    }
    owners.set(path.normalize(), index);
  }
  return undefined;
}

function protectionProblem(plan: TeamPlan, folder: string, owned: readonly (string | null | undefined)[]) {
  const outside = plan.protect?.find((glob) => projectPath(folder, glob) === null);
  if (outside !== undefined) return `protect holds ${outside}, which is not a path inside the project.`;
  const globs = protectedGlobs(plan, folder);
  const index = owned.findIndex((path) => path && globs.some((glob) => matchesPath(glob, path)));
  return index < 0
    ? undefined
    : `The target_file of ${label(plan.tasks, index)} is protected. Change one or the other.`;
}

function optionProblem(tasks: readonly TaskSpec[]): string | undefined {
  const index = tasks.findIndex((task) => task.research && (task.target_file || candidateCount(task) > 1));
  return index < 0 ? undefined : `As research, ${label(tasks, index)} can have no target_file and no candidates.`;
}

/** By default, one for each of the task's models. */
export function candidateCount({ candidates, models }: TaskSpec): number {
  return candidates ?? (models?.length || 1);
}

function dependencyProblem(tasks: readonly TaskSpec[]): string | undefined {
  for (const [index, { depends_on = [] }] of tasks.entries()) {
    const missing = depends_on.find((need) => tasks[need] === undefined);
    if (missing === undefined) continue;
    return `The depends_on of ${label(tasks, index)} holds ${missing}, but indexes run from 0 to ${tasks.length - 1}.`;
  }
  const cycle = findCycle(tasks.map(({ depends_on = [] }) => depends_on));
  const links = cycle?.map((index) => label(tasks, index)).join(" waits for ");
  return links && `Dependency cycle: ${clipMiddle(links, MAX_CYCLE_CHARS)}. Remove one link.`;
}

function withIntegrationDependencies(tasks: readonly TaskSpec[], isIntegration: IntegrationTest): number[][] {
  const graph = tasks.map(({ depends_on }) => [...new Set(depends_on)]);
  const dependents = dependentsOf(graph);
  tasks.forEach((task, index) => {
    if (!isIntegration(task)) return;
    const waitingForIt = downstreamOf(index, dependents);
    const earlier = Array.from({ length: index }, (_, need) => need).filter((need) => !waitingForIt.has(need));
    graph[index] = earlier;
    for (const need of earlier) dependents[need]?.push(index);
  });
  return graph;
}

/** A task with `depends_on`, even an empty one, never gets further dependencies. */
function looksLikeIntegration({ title, description, target_file = "", depends_on }: TaskSpec): boolean {
  if (depends_on) return false;
  const text = `${title}\n${description}`;
  return ENTRY_FILE.test(target_file) || INTEGRATION_PHRASES.some((phrase) => phrase.test(text));
}

/** Whole words in any script, in lower case. */
function wordsOf(...texts: readonly (string | undefined)[]): Set<string> {
  const text = texts.join(" ").toLowerCase();
  return new Set(text.match(/[\p{L}\p{M}\p{N}]+/gu)?.filter((word) => !STOP_WORDS.test(word)));
}

/** A teammate's name for each task: the one sharing the most words with it. Ties go to the least loaded. */
function assignByKeyword(teammates: readonly TeammateSpec[], tasks: readonly TaskSpec[]): string[] {
  const candidates = teammates.map(({ name, role }) => ({ name, words: [...wordsOf(name, role)], load: 0 }));
  return tasks.map(({ title, description, target_file }) => {
    const words = wordsOf(title, description, target_file);
    const scored = candidates.map((who) => ({ who, score: who.words.filter((word) => words.has(word)).length }));
    const { who } = scored.reduce((best, next) =>
      next.score > best.score || (next.score === best.score && next.who.load < best.who.load) ? next : best,
    );
    who.load++;
    return who.name;
  });
}
