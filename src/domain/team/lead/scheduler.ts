import { messageOf } from "../../result.js";
import { broken } from "./task-failures.js";
import { driveTask } from "./task-steps.js";
import type { Team } from "./team.js";
import { isOver, type TaskState } from "./team-state.js";

/**
 * Runs tasks as they become ready, one for each teammate and `maxParallel` in all. It looks again only when a task
 * ends, and the graph has no cycle, so it always ends: with every task over, or with the team paused.
 */
export async function runTasks(team: Team, maxParallel: number): Promise<void> {
  const { tasks, charter } = team.state;
  const inOrder = tasks.toSorted((a, b) => hasBegun(b) - hasBegun(a) || (a.priority ?? 0) - (b.priority ?? 0));
  const running = new Map<TaskState, Promise<void>>();
  const busy = new Set<string>();

  function startIfFree(task: TaskState): void {
    const teammate = task.teammate ?? charter.plan.teammates.find(({ name }) => !busy.has(name))?.name;
    if (teammate === undefined || busy.has(teammate)) return;
    task.teammate = teammate;
    busy.add(teammate);
    const driving = driveTask(team, task)
      .catch((thrown) => broken(team, messageOf(thrown)))
      .then(() => {
        busy.delete(teammate);
        running.delete(task);
      });
    running.set(task, driving);
  }

  do {
    await Promise.race(running.size > 0 ? running.values() : [undefined]);
    await skipDoomed(team);
    for (const task of inOrder) {
      if (team.pausedBy || running.size >= maxParallel) break;
      const isReady = task.depends_on.every((need) => tasks[need]?.stage.kind === "completed");
      if (isReady && !isOver(task) && !running.has(task)) startIfFree(task);
    }
  } while (running.size > 0 || (!team.pausedBy && !tasks.every(isOver)));
}

/** Tasks that an earlier sitting left half done go first. */
function hasBegun({ stage }: TaskState): number {
  return stage.kind === "waiting" ? 0 : 1;
}

async function skipDoomed(team: Team): Promise<void> {
  const { tasks } = team.state;
  const fellThrough = (need: number) => ["failed", "skipped"].includes(tasks[need]?.stage.kind ?? "");
  for (let changed = true; changed; ) {
    changed = false;
    for (const task of tasks) {
      const cause = task.stage.kind === "waiting" ? tasks[task.depends_on.find(fellThrough) ?? -1] : undefined;
      if (!cause) continue;
      const reason = `It depends on "${cause.title}", which ${cause.stage.kind === "failed" ? "failed" : "was skipped"}.`;
      changed = (await team.advance(task, { kind: "skipped", reason })) || changed;
    }
  }
}
