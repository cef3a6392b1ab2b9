import type { Clock } from "../../ports/clock.js";
import type { Result } from "../../ports/result.js";
import type { CommandExit, CommandOwner, CommandSpec, RunningCommand, Shell } from "../../ports/shell.js";
import { delay, onAbort, withinTime } from "../abort.js";
import type { Gate } from "../permissions/gate.js";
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

export interface FinishedCommand extends CommandExit {
  readonly output: string;
  /** The job that stands for the processes that it left running. */
  readonly jobId?: string;
}

/** A command that has a process left, and the answers about the hosts that it tried to reach. */
interface LiveCommand {
  readonly spec: CommandSpec;
  readonly ended: AbortController;
  readonly hosts: Map<string, Promise<Result<void>>>;
  running?: RunningCommand;
}

/** The commands of one agent. Each ends with the run that started it, if that is aborted, or else with the agent. */
export class Commands implements CommandOwner {
  /** Oldest first. */
  readonly #alive = new Set<LiveCommand>();
  readonly #jobs = new Map<string, BackgroundJob>();
  readonly #notes = new Set<string>();
  #jobsStarted = 0;
  #folderWarnings = 0;
  #hasStarted = false;

  constructor(
    private readonly shell: Shell,
    private readonly clock: Clock,
    private readonly gate: Pick<Gate, "permit">,
    private readonly tellUser: (text: string) => void,
  ) {}

  async runToEnd(spec: CommandSpec, signal: AbortSignal): Promise<Result<FinishedCommand>> {
    const started = await this.#start(spec, signal);
    if (!started.ok) return started;
    const exit = await started.value.exit;
    const jobId = exit.leftRunning && this.#hasRoomForJob() ? this.#addJob(started.value).id : undefined;
    return ok({ ...exit, output: started.value.takeOutput(), jobId });
  }

  /** Gives the job a moment, so that one that fails at once isn't taken to be running. */
  async startJob(spec: CommandSpec, signal: AbortSignal): Promise<Result<BackgroundJob>> {
    if (!this.#hasRoomForJob()) return fail(`${MAX_JOBS} jobs are open. Stop one with manage_job first`);
    const started = await this.#start(spec, signal);
    if (!started.ok) return started;
    const job = this.#addJob(started.value);
    await withinTime(job.command.exit, this.clock, START_WAIT_MS);
    return ok(job);
  }

  /**
   * A connection doesn't say whose it is, so it is taken to be the latest command's. Each command asks once about a
   * host, and what the user allowed lasts as long as that command does.
   */
  async permitHost(host: string): Promise<Result<void>> {
    const latest = [...this.#alive].findLast(({ spec }) => spec.confinement && !spec.onlyReads);
    if (!latest) return fail("No command is running.");
    for (const other of this.#alive) if (other !== latest && (await other.hosts.get(host))?.ok) return ok();
    const answer = latest.hosts.get(host) ?? this.#askAbout(host, latest);
    latest.hosts.set(host, answer);
    return answer;
  }

  warn(text: string): void {
    this.#notes.add(text);
    this.tellUser(text);
  }

  /** What the sandbox refused or put back since the last call, which a command's own output rarely explains. */
  takeNotes(): string[] {
    const notes = [...this.#notes];
    this.#notes.clear();
    return notes;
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
    await Promise.all([...this.#alive].map(({ running }) => running?.stop()));
    if (this.#hasStarted) await this.shell.release?.(this);
  }

  async #askAbout(host: string, { spec, ended }: LiveCommand): Promise<Result<void>> {
    const grant = await this.gate.permit({ kind: "host", host, command: spec.command }, ended.signal);
    if (grant.ok) return ok();
    if (!ended.signal.aborted) this.#notes.add(`The connection to ${host} was not made. ${grant.error}`);
    return fail(grant.error);
  }

  /** When the table is full, jobs that have ended make room. */
  #hasRoomForJob(): boolean {
    const ended = this.#jobs.size >= MAX_JOBS && [...this.#jobs.values()].find(({ exit }) => exit);
    if (ended) this.#jobs.delete(ended.id);
    return this.#jobs.size < MAX_JOBS;
  }

  /** A job runs for as long as any of its processes does. */
  #addJob(command: RunningCommand): BackgroundJob {
    const job: BackgroundJob = { id: String(++this.#jobsStarted), command };
    this.#jobs.set(job.id, job);
    void command.exit.then(async (exit) => {
      if (exit.leftRunning) await command.gone;
      job.exit = exit;
    });
    return job;
  }

  async #start(spec: CommandSpec, signal: AbortSignal): Promise<Result<RunningCommand>> {
    const live: LiveCommand = { spec, ended: new AbortController(), hosts: new Map() };
    this.#hasStarted = true;
    this.#alive.add(live);
    const started = await this.shell.start({ ...spec, owner: this });
    live.running = started.ok ? started.value : undefined;
    const stopListening = onAbort(signal, () => void live.running?.stop());
    void Promise.resolve(live.running?.gone).then(() => {
      stopListening();
      this.#alive.delete(live);
      if (live.hosts.size > 0) live.ended.abort();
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
