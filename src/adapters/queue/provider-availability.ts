import type { TaskJob, TaskOutcome } from "../../ports/executor.js";
import type { ModelDirectory } from "../../ports/model.js";
import type { Connection } from "./connection.js";
import { KEYS } from "./redis-names.js";

/** Which providers this worker has a credential for, and whether another worker has one that it lacks. */
export class ProviderAvailability {
  readonly #withKey = new Set<string>();

  constructor(
    private readonly connection: Connection,
    private readonly models: ModelDirectory,
  ) {}

  async load(): Promise<void> {
    for (const provider of new Set(this.models.cards().map((card) => card.provider))) await this.#hasKey(provider);
  }

  /** Tells the other workers. The announcement expires after `forMs`. */
  announce(forMs: number): void {
    for (const provider of this.#withKey)
      this.connection.commands.set(KEYS.keyHolder(provider), "", "PX", forMs).catch(() => {});
  }

  async isForAnother(job: TaskJob): Promise<boolean> {
    if (!(await this.#lacksKeyFor(job))) return false;
    return (await this.connection.commands.exists(KEYS.keyHolder(providerOf(job)))) === 1;
  }

  /** A missing key is no fault of the task's, so it pauses the team and costs no attempt. */
  async reclassifyMissingKey(job: TaskJob, outcome: TaskOutcome): Promise<TaskOutcome> {
    if (outcome.error?.kind !== "model_failed" || !(await this.#lacksKeyFor(job))) return outcome;
    const message = `no worker has a key for ${job.model}; ${outcome.error.message}`;
    return { ...outcome, error: { kind: "invalid_state", message } };
  }

  async #lacksKeyFor(job: TaskJob): Promise<boolean> {
    return job.kind === "work" && !(await this.#hasKey(providerOf(job)));
  }

  /** Never cached, since keys are stored and removed while a worker runs. */
  async #hasKey(provider: string): Promise<boolean> {
    const isUsable = await this.models.isUsable(provider);
    this.#withKey[isUsable ? "add" : "delete"](provider);
    return isUsable;
  }
}

function providerOf({ model }: TaskJob): string {
  return model.replace(/\/.*/s, "");
}
