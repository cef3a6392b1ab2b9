import type { TaskItem } from "../../ports/message.js";

const MARKS = { pending: "[ ]", in_progress: "[>]", completed: "[x]", blocked: "[!]" } as const;

export function taskLines(tasks: readonly TaskItem[]): string {
  return tasks.map(({ title, status }) => `${MARKS[status]} ${title}`).join("\n");
}
