import { clipMiddle, oneLine } from "../../text/clip.js";
import { type Stage, statusOf, type TaskState, type TeamState } from "./team-state.js";

export const MAX_ATTEMPTS = 3;
export const MAX_DRAFTS = 3;

const MAX_LISTED_TASKS = 100;
const MAX_LISTED_NOTES = 30;
const MAX_GOAL_CHARS = 20_000;
/** Shared among a task's dependencies. */
const MAX_DEPENDENCY_NOTE_CHARS = 60_000;

/** The first message of a task's conversation. What all tasks share comes first, so that a provider can cache it. */
export function taskPrompt(team: TeamState, task: TaskState): string {
  return [...sharedBrief(team), ...ownBrief(team, task)].filter(Boolean).join("\n\n");
}

function sharedBrief({ charter: { goal }, tasks, protect }: TeamState): string[] {
  const listed = tasks.slice(0, MAX_LISTED_TASKS).map(taskLine);
  return [
    "You are one of a team of agents.",
    goal && `The user asked the team:\n${clipMiddle(goal, MAX_GOAL_CHARS)}`,
    tasks.length > 1 ? `The team's tasks, of which you do only your own:\n${listed.join("\n")}` : "",
    protect.length > 0 ? `No task may change: ${protect.join(", ")}` : "",
    "If you can't do your task, or have a question, call report_outcome with blocked. If nothing needs doing, say so there.",
    "Your final answer, without a tool call, ends the task. It is all that the lead and later tasks hear from you.",
  ];
}

function ownBrief(team: TeamState, task: TaskState): string[] {
  const role = team.charter.plan.teammates.find(({ name }) => name === task.assignee)?.role;
  const checks = team.checksFor([task], true);
  return [
    `You are ${task.teammate}. Your role: ${role}`,
    `Your task: ${task.title}\n${task.description}`,
    task.target_file ? `You own the file ${task.target_file}.` : "",
    ...dependencyNotes(team, task),
    ...(task.research ? ["This is research. You can read the project, and can't change it."] : workRules(checks)),
  ];
}

function workRules(checks: readonly string[]): string[] {
  return [
    "You work in your own copy of the project, so use relative paths. Don't commit: your changes are merged for you.",
    checks.length > 0 ? `They land only if this passes: ${checks.join(" and ")}` : "",
  ];
}

function taskLine({ title, target_file }: TaskState): string {
  return `- ${oneLine(title, 200)}${target_file ? ` (owns ${target_file})` : ""}`;
}

function dependencyNotes(team: TeamState, task: TaskState): string[] {
  const share = Math.max(Math.floor(MAX_DEPENDENCY_NOTE_CHARS / task.depends_on.length), 200);
  return task.depends_on.flatMap((index) => {
    const done = team.tasks[index];
    if (done?.stage.kind !== "completed") return [];
    return `Notes from the finished task "${done.title}":\n${clipMiddle(done.stage.notes, share)}`;
  });
}

export function draftInstruction({ draft, feedback }: Stage<"drafting">, round: number): string {
  const ask = `Explore, then answer with your plan (draft ${draft} of ${MAX_DRAFTS}${roundOf(round)}). You can't write until the lead approves it.`;
  return feedback === undefined ? ask : `${feedback}\n\n${ask}`;
}

export function workInstruction({ attempt, round, feedback, approvedPlan }: Stage<"working" | "competing">): string {
  const plan = approvedPlan === undefined ? "" : `The lead approved this plan:\n${approvedPlan}\n\n`;
  if (feedback === undefined) return `${plan}Do the task now${roundOf(round)}.`;
  return `${plan}Your work has not landed. ${feedback}\n\nThis is attempt ${attempt} of ${MAX_ATTEMPTS}${roundOf(round)}.`;
}

/** A teammate tells its jobs apart by their instructions, so no two may read the same. */
function roundOf(round = 0): string {
  return round > 0 ? `, round ${round + 1}` : "";
}

/** What the lead's model is told of a task that it judges, since it is asked outside its conversation. */
export function aboutTask({ charter }: TeamState, task: TaskState): string {
  return `The user's request:\n${clipMiddle(charter.goal, MAX_GOAL_CHARS)}\n\nThe task: ${task.title}\n${task.description}`;
}

export function boardText({ tasks, notes }: TeamState): string {
  const rows = tasks.map(
    (task) => `${task.index}. [${statusOf(task)}] ${task.title} (${task.teammate ?? "unclaimed"})`,
  );
  const posts = notes.slice(-MAX_LISTED_NOTES).map(({ from, text }) => `${from}: ${text}`);
  return `Tasks:\n${rows.join("\n")}\n\nNotes:\n${posts.join("\n") || "(none)"}`;
}
