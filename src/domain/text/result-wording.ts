// Sentences in tools' results that a front door must recognise, since stored results have no field for them. Each
// stands beside its reader, which must go on matching what earlier releases stored.
import { count } from "./amounts.js";

export function jobStarted(id: string, wasSentByUser: boolean): string {
  return wasSentByUser ? `The user sent it to the background, as job ${id}.` : `Started job ${id}.`;
}

export function opensWithJobStart(output: string): boolean {
  return /^(Started job|The user sent it to the background, as job) \d+\./.test(output);
}

export function teamStillRunning(team: string): string {
  return `The team ${team} is still running.`;
}

/** Whether a team's call returned early, to wake the lead while the team goes on. */
export function isInterim(output: string): boolean {
  return /^The team \S+ is still running\./.test(output);
}

export type EditCause = "This edit" | "Your edits" | "Your earlier edits";

export function newErrorsHeading(cause: EditCause, errors: number): string {
  return `${cause} caused ${count(errors, "new error")}, says the language server:`;
}

/** The part of a result that begins with `newErrorsHeading`, if it has one. No result reports earlier edits. */
export function newErrorsIn(output: string): string | undefined {
  return /^(This edit|Your edits) caused \d+ new error.*/ms.exec(output)?.[0];
}

export function userAnswered(answer: string | undefined): string {
  if (answer?.trim()) return `The user answered: ${answer}`;
  return "The user gave no answer. Take no option for chosen; do what doesn't depend on it, or end your turn with the question.";
}

/** A line of `userAnswered`, without the words that are only for the model. */
export function bareAnswer(line: string): string {
  return line.replace(/^The user answered: |^The user gave (no answer)\..*/, "$1");
}
