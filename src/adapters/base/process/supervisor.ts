import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { constants } from "node:os";
import type { Environment } from "../../../ports/io.js";
import { within } from "./deadline.js";
import { OrphanWatcher } from "./orphan-watcher.js";
import { ProcessFamily } from "./process-family.js";

export interface SpawnOptions {
  readonly cwd: string;
  readonly env: Environment;
  /** By default, standard input is at its end and both outputs are pipes. */
  readonly stdio?: StdioOptions;
}

/** A signal shows as 128 plus its number. An error means that the program never started. */
export type ProcessExit = { readonly code: number } | { readonly error: Error };

export interface SupervisedProcess {
  readonly child: ChildProcess;
  /** Settles when the program itself exits. Its pipes may still hold output. */
  readonly exit: Promise<ProcessExit>;
  /** Settles when nothing that it started is left either. */
  readonly gone: Promise<void>;
  /** TERM, then KILL, for the program and all that it started. */
  stop(): Promise<void>;
}

const GRACE_MS = 1000;
const TELL_WATCHER_MS = 50;
const FIRST_POLL_MS = 8;
const STOPPING_POLL_MS = 5;
const SLOWEST_POLL_MS = 250;

/** Starts every child process, each in a session of its own with no terminal, and sees that none outlives us. */
export class ProcessSupervisor {
  readonly #running = new Map<ProcessFamily, SupervisedProcess>();
  readonly #watcher = new OrphanWatcher();
  #telling: NodeJS.Timeout | undefined;

  /** Never throws: a failure to start is the value of `exit`. */
  spawn(file: string, args: readonly string[], options: SpawnOptions): SupervisedProcess {
    const { child, exit } = launch(file, args, options);
    if (child.pid === undefined) {
      const gone = exit.then(() => {});
      return { child, exit, gone, stop: () => gone };
    }
    const family = new ProcessFamily(child.pid);
    const supervised = { child, exit, ...follow(family, exit) };
    this.#running.set(family, supervised);
    this.#tellWatcher();
    void supervised.gone.then(() => {
      this.#running.delete(family);
      // The next start usually tells it sooner.
      this.#telling ??= setTimeout(() => this.#tellWatcher(), TELL_WATCHER_MS).unref();
    });
    return supervised;
  }

  /** The supervisor can be used again afterwards. */
  async stopAll(): Promise<void> {
    await Promise.all([...this.#running.values()].map((supervised) => supervised.stop()));
    this.#tellWatcher();
    if (this.#running.size === 0) this.#watcher.close();
  }

  /** For a crash, when there is no time to wait. */
  killAll(): void {
    for (const family of this.#running.keys()) family.signal("SIGKILL");
    this.#running.clear();
    this.#tellWatcher();
  }

  #tellWatcher(): void {
    clearTimeout(this.#telling);
    this.#telling = undefined;
    this.#watcher.watch([...this.#running.keys()].map((family) => family.leader));
  }
}

function launch(file: string, args: readonly string[], options: SpawnOptions) {
  const { cwd, env, stdio = ["ignore", "pipe", "pipe"] } = options;
  let child: ChildProcess;
  let thrown: Error | undefined;
  try {
    child = spawn(file, args, { cwd, env, stdio, detached: true });
  } catch (error) {
    // Node throws some failures (E2BIG, a NUL) and emits the rest. A start that must fail gives both one shape.
    thrown = error as Error;
    child = spawn("/dev/null", { stdio, env: {} });
  }
  // A child that exits without reading its input is no fault of ours.
  child.stdin?.on("error", () => {});
  const exit = new Promise<ProcessExit>((resolve) => {
    child.on("error", (error) => resolve({ error: thrown ?? error }));
    child.on("exit", (code, signal) => resolve({ code: code ?? 128 + (signal ? constants.signals[signal] : 0) }));
  });
  return { child, exit };
}

/** No event tells of a grandchild's end, so survivors are polled, ever more slowly, without keeping us alive. */
function follow(family: ProcessFamily, exit: Promise<ProcessExit>): Pick<SupervisedProcess, "gone" | "stop"> {
  let over = false;
  let stopping: Promise<void> | undefined;
  let timer: NodeJS.Timeout | undefined;
  let poll: (delay: number) => void;

  const gone = new Promise<void>((resolve) => {
    poll = (delay) => {
      clearTimeout(timer);
      over = !family.isAlive();
      if (over) return resolve();
      timer = setTimeout(poll, delay, Math.min(delay * 2, stopping ? STOPPING_POLL_MS : SLOWEST_POLL_MS)).unref();
    };
    // The first look can wait, so that it doesn't hold up whoever awaits the exit.
    void exit.then(() => {
      if (stopping) poll(1);
      else timer = setTimeout(poll, FIRST_POLL_MS, FIRST_POLL_MS).unref();
    });
  });

  async function escalate(): Promise<void> {
    for (const signal of ["SIGTERM", "SIGKILL"] as const) {
      if (over) return;
      family.signal(signal);
      if (timer) poll(1);
      await within(GRACE_MS, gone);
    }
  }

  return { gone, stop: () => (stopping ??= escalate()) };
}
