import type { Clock } from "../../ports/clock.js";
import type { Result } from "../../ports/result.js";
import type { CommandOwner, CommandSpec, RunningCommand, Shell } from "../../ports/shell.js";
import { onAbort, withinTime } from "../abort.js";
import type { Gate } from "../permissions/gate.js";
import { fail, ok } from "../result.js";
import type { FinishedCommand } from "./command-results.js";
import { type Job, type JobOrigin, type Jobs, MAX_JOBS } from "./jobs.js";

/** Long enough for most servers to listen, or to fail. */
const START_WAIT_MS = 2000;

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
  readonly #notes = new Set<string>();
  #folderWarnings = 0;
  #hasStarted = false;

  constructor(
    readonly jobs: Jobs,
    private readonly shell: Shell,
    private readonly clock: Clock,
    private readonly gate: Pick<Gate, "permit">,
    private readonly tellUser: (text: string) => void,
    readonly spillDir?: string,
  ) {}

  async runToEnd(spec: CommandSpec, signal: AbortSignal): Promise<Result<FinishedCommand>> {
    const started = await this.#start(spec, signal);
    return started.ok ? ok(await this.#finished(started.value, { command: spec.command })) : started;
  }

  /** Like `runToEnd`, but gives a job instead if the user sends the command to the background. */
  async runInForeground(
    spec: CommandSpec,
    origin: JobOrigin,
    signal: AbortSignal,
  ): Promise<Result<FinishedCommand | Job>> {
    const started = await this.#start(spec, signal);
    if (!started.ok) return started;
    if (await this.jobs.awaitForeground(started.value)) return ok(await this.#finished(started.value, origin));
    started.value.cancelTimeout?.();
    return ok(this.jobs.add(started.value, origin));
  }

  /** Gives the job a moment, so that one that fails at once isn't taken to be running. */
  async startJob(spec: CommandSpec, origin: JobOrigin, signal: AbortSignal): Promise<Result<Job>> {
    if (!this.jobs.hasRoom) return fail(`${MAX_JOBS} jobs are running. Stop one with manage_job first`);
    const started = await this.#start(spec, signal);
    if (!started.ok) return started;
    const job = this.jobs.add(started.value, origin);
    await withinTime(job.running.exit, this.clock, START_WAIT_MS);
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

  async #finished(running: RunningCommand, origin: JobOrigin): Promise<FinishedCommand> {
    const exit = await running.exit;
    const jobId = exit.leftRunning && this.jobs.hasRoom ? this.jobs.add(running, origin).id : undefined;
    return { ...exit, output: running.takeOutput(), jobId };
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
