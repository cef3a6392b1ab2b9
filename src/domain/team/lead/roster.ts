import type { Team } from "../runtime/team.js";
import type { TaskState } from "../runtime/team-state.js";

/** Gives tasks their teammates: one task for each at a time, and `maxParallel` in all. */
export class Roster {
  readonly #waiting = new Map<TaskState, (isTaken: boolean) => void>();
  readonly #busy = new Map<TaskState, string>();

  constructor(
    private readonly team: Team,
    private readonly maxParallel: number,
  ) {}

  /** Waits until the task has a teammate. False if it is not to go on after all. */
  async take(task: TaskState): Promise<boolean> {
    if (this.#busy.has(task)) return true;
    const taken = new Promise<boolean>((resolve) => this.#waiting.set(task, resolve));
    this.team.wake();
    return taken;
  }

  release(task: TaskState): void {
    if (this.#busy.delete(task)) this.team.wake();
  }

  /** Gives each waiting task its assigned teammate if that one is free, and then any teammate who is still free. */
  assign(): void {
    const { team } = this;
    for (const task of this.#waiting.keys()) {
      const mayStart = !team.isHalted && team.cancelled(task) === undefined && (hasBegun(task) || !team.pausedBy);
      if (!mayStart) this.#answer(task, false);
    }
    const free = new Set(team.state.charter.plan.teammates.map(({ name }) => name));
    for (const name of this.#busy.values()) free.delete(name);
    if (free.size === 0 || this.#busy.size >= this.maxParallel) return;
    const inOrder = [...this.#waiting.keys()].sort(byUrgency);
    const anyone = () => free.values().next().value;
    const own = ({ teammate }: TaskState) => teammate ?? anyone();
    for (const choose of [own, anyone]) {
      for (const task of inOrder) {
        const name = choose(task);
        if (!this.#waiting.has(task) || name === undefined || this.#busy.size >= this.maxParallel) continue;
        if (!free.delete(name)) continue;
        task.teammate = name;
        task.assignee ??= name;
        this.#busy.set(task, name);
        this.#answer(task, true);
      }
    }
  }

  #answer(task: TaskState, isTaken: boolean): void {
    this.#waiting.get(task)?.(isTaken);
    this.#waiting.delete(task);
  }
}

function hasBegun({ stage }: TaskState): boolean {
  return stage.kind !== "waiting";
}

/** Tasks that were interrupted or sent back go first. */
function byUrgency(one: TaskState, other: TaskState): number {
  return +hasBegun(other) - +hasBegun(one) || (one.priority ?? 0) - (other.priority ?? 0) || one.index - other.index;
}
