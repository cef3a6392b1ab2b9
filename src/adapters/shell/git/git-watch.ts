import { ok } from "../../../domain/result.js";
import type { Result } from "../../../ports/result.js";
import type { RunningProgram } from "../../base/process/supervisor.js";
import { GitGuard, type GitGuardOptions } from "./git-guard.js";

export type Start = () => Promise<Result<RunningProgram>>;

const POLL_MS = 1000;

/** Runs the guard after each command, and on a timer for as long as any of its processes live. */
export class GitWatch {
  readonly #guard: GitGuard;
  readonly #warn: (text: string) => void;
  readonly #running = new Set<RunningProgram>();
  #approved = 0;
  #poll: NodeJS.Timeout | undefined;
  #lastSaid: readonly string[] = [];

  constructor(options: GitGuardOptions, warn: (text: string) => void) {
    this.#guard = new GitGuard(options);
    this.#warn = warn;
  }

  /** Starts a sandboxed command. Its exit is reported only once its changes have been dealt with. */
  async confined(start: Start): Promise<Result<RunningProgram>> {
    if (this.#running.size === 0) this.#guard.remember();
    const started = await start();
    if (!started.ok) return started;
    const program = started.value;
    this.#running.add(program);
    this.#poll ??= setInterval(() => this.#approved > 0 || this.check(), POLL_MS).unref();
    void program.gone.then(() => this.check());
    return ok({ ...program, exit: program.exit.finally(() => this.check()) });
  }

  /** Starts a command that the user let out of the sandbox. The guard runs first, and then accepts its changes. */
  async unconfined(start: Start): Promise<Result<RunningProgram>> {
    await this.check();
    const started = await start();
    if (!started.ok) return started;
    this.#approved++;
    const exit = started.value.exit.finally(() => {
      this.#approved--;
      if (this.#running.size > 0) this.#guard.remember();
    });
    return ok({ ...started.value, exit });
  }

  /** Does nothing if no command has run since the last time, because any change is then the user's. */
  async check(): Promise<void> {
    if (this.#running.size === 0) return;
    // This comes first, so that a process that is dropped can't have changed anything after the look.
    for (const program of this.#running) if (!program.isAlive()) this.#running.delete(program);
    if (this.#running.size === 0) {
      clearInterval(this.#poll);
      this.#poll = undefined;
    }
    const sentences = await this.#guard.restore();
    for (const sentence of sentences) if (!this.#lastSaid.includes(sentence)) this.#warn(sentence);
    // A change that a running job keeps repeating is reported once.
    this.#lastSaid = this.#running.size > 0 ? sentences : [];
  }
}
