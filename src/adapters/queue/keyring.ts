import type { TaskJob, TaskOutcome } from "../../ports/executor.js";
import type { ModelDirectory } from "../../ports/model.js";
import type { Connection } from "./connection.js";
import { KEYS } from "./layout.js";

/** Which providers this worker has a credential for, and whether another worker has one that it lacks. */
export class Keyring {
  readonly #held = new Set<string>();

  constructor(
    private readonly connection: Connection,
    private readonly models: ModelDirectory,
  ) {}

  async load(): Promise<void> {
    for (const provider of new Set(this.models.cards().map((card) => card.provider))) await this.#holds(provider);
  }

  /** Tells the other workers, who believe it for this long. */
  announce(forMs: number): void {
    for (const provider of this.#held)
      this.connection.commands.set(KEYS.keyHolder(provider), "", "PX", forMs).catch(() => {});
  }

  async isForAnother(order: TaskJob): Promise<boolean> {
    if (!(await this.#lacksKeyFor(order))) return false;
    return (await this.connection.commands.exists(KEYS.keyHolder(providerOf(order)))) === 1;
  }

  /** A missing key is no fault of the task's, so it pauses the team and costs no attempt. */
  async excuse(order: TaskJob, outcome: TaskOutcome): Promise<TaskOutcome> {
    if (outcome.error?.kind !== "model_failed" || !(await this.#lacksKeyFor(order))) return outcome;
    const message = `no worker has a key for ${order.model}; ${outcome.error.message}`;
    return { ...outcome, error: { kind: "invalid_state", message } };
  }

  async #lacksKeyFor(order: TaskJob): Promise<boolean> {
    return order.kind === "work" && !(await this.#holds(providerOf(order)));
  }

  /** Asked afresh, since keys are stored and removed while a worker runs. */
  async #holds(provider: string): Promise<boolean> {
    const isUsable = await this.models.isUsable(provider);
    this.#held[isUsable ? "add" : "delete"](provider);
    return isUsable;
  }
}

function providerOf({ model }: TaskJob): string {
  return model.replace(/\/.*/s, "");
}
