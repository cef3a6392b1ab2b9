import type { Clock } from "../../ports/clock.js";
import type { Result } from "../../ports/result.js";
import type { CommandExit, CommandSpec, RunningCommand, Shell } from "../../ports/shell.js";
import { delay, onAbort, withinTime } from "../abort.js";
import { fail, ok } from "../result.js";

const MAX_JOBS = 32;
/** Long enough for most servers to listen, or to fail. */
const START_WAIT_MS = 2000;
/** Without a wait, a model would spend its steps on asking again and again. */
const OUTPUT_WAIT_MS = 10_000;
const OUTPUT_POLL_MS = 100;

export interface BackgroundJob {
  readonly id: string;
  readonly command: RunningCommand;
  /** Set once it has ended. */
  exit?: CommandExit;
}

export type FinishedCommand = CommandExit & { readonly output: string };

/** The commands of one agent. Each ends with the run that started it, if that is aborted, or else with the agent. */
export class Commands {
  readonly #alive = new Set<RunningCommand>();
  readonly #jobs = new Map<string, BackgroundJob>();
  #jobsStarted = 0;
  #folderWarnings = 0;

  constructor(
    private readonly shell: Shell,
    private readonly clock: Clock,
  ) {}

  async runToEnd(spec: CommandSpec, signal: AbortSignal): Promise<Result<FinishedCommand>> {
    const started = await this.#start(spec, signal);
    if (!started.ok) return started;
    const exit = await started.value.exit;
    return ok({ ...exit, output: started.value.takeOutput() });
  }

  /** Gives the job a moment, so that one that fails at once isn't taken to be running. */
  async startJob(spec: CommandSpec, signal: AbortSignal): Promise<Result<BackgroundJob>> {
    if (this.#jobs.size >= MAX_JOBS) return fail(`${MAX_JOBS} jobs are open. Stop one with manage_job first`);
    const started = await this.#start(spec, signal);
    if (!started.ok) return started;
    const id = String(++this.#jobsStarted);
    const job: BackgroundJob = { id, command: started.value };
    void job.command.exit.then((exit) => (job.exit = exit));
    this.#jobs.set(id, job);
    await withinTime(job.command.exit, this.clock, START_WAIT_MS);
    return ok(job);
  }

  /** A job's new output, after waiting a while for some if it is running and has none. */
  async awaitOutput(job: BackgroundJob, signal: AbortSignal): Promise<string> {
    for (let waited = 0; ; waited += OUTPUT_POLL_MS) {
      const output = job.command.takeOutput();
      if (output || job.exit || signal.aborted || waited >= OUTPUT_WAIT_MS) return output;
      await delay(this.clock, OUTPUT_POLL_MS, signal);
    }
  }

  job(id: string): Result<BackgroundJob> {
    const job = this.#jobs.get(id);
    return job ? ok(job) : fail(`There is no job ${id}. Open jobs: ${[...this.#jobs.keys()].join(", ") || "none"}.`);
  }

  forgetJob(id: string): void {
    this.#jobs.delete(id);
  }

  /** Notes that the model is being told that its working folder is gone. True if it had been told before. */
  noteFolderGone(): boolean {
    return this.#folderWarnings++ > 0;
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
  return withState(output, endings[ending]);
}

export function withState(output: string, state: string): string {
  return `${output}${output === "" || output.endsWith("\n") ? "" : "\n"}[${state}]`;
}
