import { clipMiddle, oneLine } from "../../text/clip.js";
import { type Stage, statusOf, type TaskState, type TeamState } from "./team-state.js";

export const MAX_ATTEMPTS = 3;
export const MAX_DRAFTS = 3;

const MAX_LISTED_TASKS = 100;
const MAX_LISTED_NOTES = 30;
const MAX_GOAL_CHARS = 20_000;
/** Shared among a task's dependencies. */
const MAX_DEPENDENCY_NOTE_CHARS = 60_000;

export const REVIEW_SYSTEM = `You lead a team of coding agents, and review a teammate's plan before it may change \
anything. If the plan does its task, and only that, begin your reply with APPROVED. Otherwise say what must change.`;

/** The first message of a task's conversation. */
export function taskPrompt(team: TeamState, task: TaskState): string {
  const { goal, plan } = team.charter;
  const role = plan.teammates.find(({ name }) => name === task.teammate)?.role;
  const others = team.tasks.filter((other) => other !== task).slice(0, MAX_LISTED_TASKS);
  const checks = team.checksFor(task, true);
  return [
    `You are ${task.teammate}, one of a team of agents. Your role: ${role}`,
    goal && `The user asked the team:\n${clipMiddle(goal, MAX_GOAL_CHARS)}`,
    `Your task: ${task.title}\n${task.description}`,
    task.target_file && `You own the file ${task.target_file}.`,
    others.length > 0 && `Other tasks, which are not yours:\n${others.map(taskLine).join("\n")}`,
    ...dependencyNotes(team, task),
    "You work in your own copy of the project, so use relative paths. Don't commit: your changes are merged for you.",
    checks.length > 0 && `They land only if this passes: ${checks.join(" and ")}`,
    "Your final answer, without a tool call, ends the task. It is all that the lead and later tasks hear from you.",
  ]
    .filter(Boolean)
    .join("\n\n");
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

export function draftInstruction({ draft, feedback }: Stage<"drafting">): string {
  const ask = `Explore, then answer with your plan (draft ${draft} of ${MAX_DRAFTS}). You can't write until the lead approves it.`;
  return feedback === undefined ? ask : `The lead did not approve your plan:\n${feedback}\n\n${ask}`;
}

export function workInstruction({ attempt, feedback, approvedPlan }: Stage<"working">): string {
  const plan = approvedPlan === undefined ? "" : `The lead approved this plan:\n${approvedPlan}\n\n`;
  if (feedback === undefined) return `${plan}Do the task now.`;
  return `${plan}Your work has not landed. ${feedback}\n\nThis is attempt ${attempt} of ${MAX_ATTEMPTS}.`;
}

export function reviewQuestion({ charter }: TeamState, task: TaskState, plan: string): string {
  const goal = clipMiddle(charter.goal, MAX_GOAL_CHARS);
  return `The user's request:\n${goal}\n\nThe task: ${task.title}\n${task.description}\n\n${task.teammate}'s plan:\n${plan}`;
}

export function boardText({ tasks, notes }: TeamState): string {
  const rows = tasks.map(
    (task) => `${task.index}. [${statusOf(task)}] ${task.title} (${task.teammate ?? "unclaimed"})`,
  );
  const posts = notes.slice(-MAX_LISTED_NOTES).map(({ from, text }) => `${from}: ${text}`);
  return `Tasks:\n${rows.join("\n")}\n\nNotes:\n${posts.join("\n") || "(none)"}`;
}
