import { createHash } from "node:crypto";
import type { Agent } from "./agents.js";
import type { Run } from "./run.js";
import type { Task } from "./tasks/task.js";

export const digest = (value) => createHash("sha256").update(JSON.stringify(value)).digest("hex");

/** Each seed shuffles the tasks, and the agents within a task. A task's runs are adjacent, so a partial eval is paired. */
export function schedule(agents: Agent[], tasks: Task[], seeds: number[]): Run[] {
  const shuffled = (items, keyOf) => items.toSorted((a, b) => (digest(keyOf(a)) < digest(keyOf(b)) ? -1 : 1));
  return seeds.flatMap((seed) =>
    shuffled(tasks, ({ id }) => [seed, id]).flatMap((task) =>
      shuffled(agents, ({ name }) => [seed, task.id, name]).map((agent) => ({ agent, task, seed })),
    ),
  );
}
