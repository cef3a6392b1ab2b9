import type { Clock } from "../../ports/clock.js";
import type { JobControls, JobSummary } from "../../ports/jobs.js";
import type { Result } from "../../ports/result.js";
import type { CommandExit, RunningCommand } from "../../ports/shell.js";
import { delay, unlessAborted, withinTime } from "../abort.js";
import { fail, ok } from "../result.js";
import { clipMiddle, oneLine } from "../text/clip.js";
import { describeEnd, succeeded } from "./command-results.js";

/** This many may run at once, and as many that have ended are remembered. */
export const MAX_JOBS = 32;
/** Without a wait, a model would spend its steps on asking again and again. */
const OUTPUT_WAIT_MS = 10_000;
const OUTPUT_POLL_MS = 100;
const MAX_NEWS_CHARS = 4000;
const MAX_COMMAND_CHARS = 200;
const FIRST_SIGNAL_CODE = 128;

/** The command line, and the tool call that it came from. */
export type JobOrigin = Pick<JobSummary, "command" | "call">;

export interface Job {
  readonly id: string;
  readonly origin: JobOrigin;
  readonly running: RunningCommand;
  /** Settles once `exit` is set. */
  readonly ended: Promise<unknown>;
  exit?: CommandExit;
  /** Set once the model knows that it has ended. */
  isReported?: boolean;
}

/** One agent's background commands. A job runs for as long as any of its processes does. */
export class Jobs implements JobControls {
  readonly #jobs = new Map<string, Job>();
  /** For each command that a tool is waiting for, the function that ends the wait. */
  readonly #foreground = new Set<() => void>();
  #started = 0;

  constructor(
    private readonly clock: Clock,
    private readonly announce: (job: JobSummary) => void,
  ) {}

  get hasRoom(): boolean {
    return [...this.#jobs.values()].filter(({ exit }) => !exit).length < MAX_JOBS;
  }

  /** Whether a job has failed, and the model doesn't know. */
  get hasUnreportedFailure(): boolean {
    return this.#unreported().some(({ exit }) => exit && exit.ending !== "stopped" && !succeeded(exit));
  }

  add(running: RunningCommand, origin: JobOrigin): Job {
    const ended = running.exit.then(async (exit) => {
      if (exit.leftRunning) await running.gone;
      job.exit = exit;
      this.announce(summaryOf(job));
    });
    const job: Job = { id: String(++this.#started), origin, running, ended };
    for (const { id } of [...this.#jobs.values()].filter(({ exit }) => exit).slice(0, -MAX_JOBS)) this.#jobs.delete(id);
    this.#jobs.set(job.id, job);
    this.announce(summaryOf(job));
    return job;
  }

  find(id: string): Result<Job> {
    const job = this.#jobs.get(id);
    return job ? ok(job) : fail(`There is no job ${id}. Open jobs: ${[...this.#jobs.keys()].join(", ") || "none"}.`);
  }

  /** Settles when a running job ends, with whether it is known to have finished by itself. */
  endOf(id: string | undefined): Promise<boolean> | undefined {
    const job = id === undefined ? undefined : this.#jobs.get(id);
    return job && !job.exit ? job.ended.then(() => hasFinished(job.exit as CommandExit)) : undefined;
  }

  list(): JobSummary[] {
    return Array.from(this.#jobs.values(), summaryOf);
  }

  async stop(id: string): Promise<boolean> {
    const job = this.#jobs.get(id);
    await job?.running.stop();
    await job?.ended;
    return job !== undefined;
  }

  sendToBackground(): boolean {
    const isPossible = this.#foreground.size > 0 && this.hasRoom;
    if (isPossible) for (const stopWaiting of this.#foreground) stopWaiting();
    return isPossible;
  }

  /** Waits for a command to exit. Undefined if the user sent it to the background first. */
  awaitForeground({ exit }: RunningCommand): Promise<CommandExit | undefined> {
    return new Promise((resolve) => {
      const stopWaiting = (ended?: CommandExit) => {
        this.#foreground.delete(stopWaiting);
        resolve(ended);
      };
      this.#foreground.add(stopWaiting);
      void exit.then(stopWaiting);
    });
  }

  /** A job's new output, after waiting a while for some if it is running and has none. */
  async awaitOutput(job: Job, signal: AbortSignal): Promise<string> {
    for (let waited = 0; ; waited += OUTPUT_POLL_MS) {
      const output = job.running.takeOutput();
      if (output || job.exit || signal.aborted || waited >= OUTPUT_WAIT_MS) return output;
      await delay(this.clock, OUTPUT_POLL_MS, signal);
    }
  }

  async awaitEnd(job: Job, timeoutMs: number, signal: AbortSignal): Promise<void> {
    await withinTime(unlessAborted(job.ended, signal), this.clock, timeoutMs);
  }

  /** Words for the model about the jobs that have ended since it last heard, with their unread output. */
  takeNews(masked: (output: string, command: string) => string): string | undefined {
    const news = this.#unreported().map((job) => {
      job.isReported = true;
      const output = clipMiddle(masked(job.running.takeOutput(), job.origin.command), MAX_NEWS_CHARS);
      const end = describeEnd({ ...(job.exit as CommandExit), output });
      return `Job ${job.id} (${oneLine(job.origin.command, MAX_COMMAND_CHARS)}) has ended:\n${end}`;
    });
    return news.join("\n\n") || undefined;
  }

  #unreported(): Job[] {
    return [...this.#jobs.values()].filter(({ exit, isReported }) => exit && !isReported);
  }
}

/** How the processes that a shell left behind came to an end isn't known. */
function hasFinished({ ending, code, leftRunning }: CommandExit): boolean {
  return ending === "exited" && code < FIRST_SIGNAL_CODE && !leftRunning;
}

function summaryOf({ id, origin, exit }: Job): JobSummary {
  return {
    id,
    ...origin,
    state: exit ? "ended" : "running",
    ...(exit?.ending === "exited" && { exitCode: exit.code }),
  };
}
