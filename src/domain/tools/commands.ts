import type { Result } from "../../ports/result.js";
import type { CommandExit, CommandSpec, RunningCommand, Shell } from "../../ports/shell.js";
import { onAbort } from "../abort.js";
import { fail, ok } from "../result.js";

const MAX_JOBS = 32;

export interface Job {
  readonly command: RunningCommand;
  /** Set once it has ended. */
  exit?: CommandExit;
}

export type FinishedCommand = CommandExit & { readonly output: string };

/** The commands of one agent. Each ends with the run that started it, if that is aborted, or else with the agent. */
export class Commands {
  readonly #alive = new Set<RunningCommand>();
  readonly #jobs = new Map<string, Job>();
  #jobsStarted = 0;

  constructor(private readonly shell: Shell) {}

  async runToEnd(spec: CommandSpec, signal: AbortSignal): Promise<Result<FinishedCommand>> {
    const started = await this.#start(spec, signal);
    if (!started.ok) return started;
    const exit = await started.value.exit;
    return ok({ ...exit, output: started.value.takeOutput() });
  }

  /** Returns the job's id. */
  async startJob(spec: CommandSpec, signal: AbortSignal): Promise<Result<string>> {
    if (this.#jobs.size >= MAX_JOBS) return fail(`${MAX_JOBS} jobs are open. Stop one with manage_job first`);
    const started = await this.#start(spec, signal);
    if (!started.ok) return started;
    const id = String(++this.#jobsStarted);
    const job: Job = { command: started.value };
    void job.command.exit.then((exit) => (job.exit = exit));
    this.#jobs.set(id, job);
    return ok(id);
  }

  job(id: string): Result<Job> {
    const job = this.#jobs.get(id);
    return job ? ok(job) : fail(`There is no job ${id}. Open jobs: ${[...this.#jobs.keys()].join(", ") || "none"}.`);
  }

  forgetJob(id: string): void {
    this.#jobs.delete(id);
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.#alive].map((command) => command.stop()));
  }

  async #start(spec: CommandSpec, signal: AbortSignal): Promise<Result<RunningCommand>> {
    const started = await this.shell.start(spec);
    if (!started.ok) return started;
    const command = started.value;
    const stopListening = onAbort(signal, () => void command.stop());
    this.#alive.add(command);
    void command.gone.then(() => {
      stopListening();
      this.#alive.delete(command);
    });
    return started;
  }
}

export function succeeded({ ending, code }: CommandExit): boolean {
  return ending === "exited" && code === 0;
}

/** The output, then a line that says how the command ended. */
export function describeEnd({ output, ending, code, durationMs }: FinishedCommand): string {
  const endings = {
    exited: `exit code ${code}`,
    timed_out: `timed out after ${Math.round(durationMs / 1000)} s`,
    stopped: "stopped",
  };
  return `${output}${output === "" || output.endsWith("\n") ? "" : "\n"}[${endings[ending]}]`;
}
