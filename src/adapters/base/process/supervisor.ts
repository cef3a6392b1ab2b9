import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { constants } from "node:os";
import type { MountView } from "../../../ports/files.js";
import type { Environment } from "../../../ports/io.js";
import { tryOr } from "../files/file-failures.js";
import { within } from "./deadline.js";
import { OrphanWatcher } from "./orphan-watcher.js";
import { type ProcessEntry, readProcess, readProcessesSince } from "./process-table.js";

export interface SpawnOptions {
  readonly cwd: string;
  /** Starts the program in this view, where `cwd` is then looked up. */
  readonly view?: MountView | undefined;
  readonly env: Environment;
  /** By default, standard input is at its end and both outputs are pipes. */
  readonly stdio?: StdioOptions;
  /** It only reads, and soon ends by itself, with all that it started. So nothing watches for what it leaves. */
  readonly isBrief?: boolean | undefined;
}

/** A signal shows as 128 plus its number. An error means that the program never started. */
export type ProcessExit = { readonly code: number } | { readonly error: Error };

/** A program and all that it starts. */
export interface RunningProgram {
  /** Resolves when the program itself exits. Its pipes may still hold output. */
  readonly exit: Promise<ProcessExit>;
  /** Resolves when all its descendants have exited too. */
  readonly gone: Promise<void>;
  /** TERM, then KILL, for the program and all that it started. */
  stop(): Promise<void>;
  /** Whether the program or any descendant runs now. */
  isAlive(): boolean;
}

export interface SupervisedProcess extends RunningProgram {
  readonly child: ChildProcess;
}

const GRACE_MS = 1000;
const WATCHER_DELAY_MS = 50;
const FIRST_POLL_MS = 8;
const STOPPING_POLL_MS = 5;
const SLOWEST_POLL_MS = 250;

/** Starts every child process, each in a session of its own with no terminal, and sees that none outlives us. */
export class ProcessSupervisor {
  readonly #running = new Map<ProcessTree, SupervisedProcess>();
  readonly #watcher = new OrphanWatcher();
  #watcherUpdate: NodeJS.Timeout | undefined;

  /** Never throws: a failure to start is the value of `exit`. */
  spawn(file: string, args: readonly string[], options: SpawnOptions): SupervisedProcess {
    // Starting the watcher takes long enough for a kill to come in between, so it goes first.
    if (!options.isBrief) this.#watcher.open();
    const { child, exit } = launch(file, args, options);
    if (child.pid === undefined) {
      const gone = exit.then(() => {});
      return { child, exit, gone, stop: () => gone, isAlive: () => false };
    }
    const tree = new ProcessTree(child.pid);
    const supervised = { child, ...follow(tree, exit) };
    this.#running.set(tree, supervised);
    if (options.isBrief) void exit.then((ended) => "code" in ended && ended.code === 0 && tree.end());
    else this.#updateWatcher();
    void supervised.gone.then(() => {
      this.#running.delete(tree);
      // The update is delayed, since the next spawn usually makes it anyway.
      this.#watcherUpdate ??= setTimeout(() => this.#updateWatcher(), WATCHER_DELAY_MS).unref();
    });
    return supervised;
  }

  /** The supervisor can be used again afterwards. */
  async stopAll(): Promise<void> {
    await Promise.all([...this.#running.values()].map((supervised) => supervised.stop()));
    this.#updateWatcher();
    if (this.#running.size === 0) this.#watcher.close();
  }

  #updateWatcher(): void {
    clearTimeout(this.#watcherUpdate);
    this.#watcherUpdate = undefined;
    this.#watcher.watch([...this.#running.keys()].map((tree) => tree.leader));
  }
}

/** Entering a view resets the working folder. Each step replaces the last, so the program keeps the process's id. */
function inView({ enter: [nsenter, ...flags] }: MountView, cwd: string, argv: readonly string[]) {
  const inFolder = cwd === "/" ? [] : ["/bin/sh", "-c", 'cd -- "$0" && exec "$@"', cwd];
  return { file: nsenter, args: [...flags, ...inFolder, ...argv], cwd: "/" };
}

function launch(program: string, given: readonly string[], options: SpawnOptions) {
  const { view, env, stdio = ["ignore", "pipe", "pipe"] } = options;
  const direct = { file: program, args: given, cwd: options.cwd };
  const { file, args, cwd } = view ? inView(view, options.cwd, [program, ...given]) : direct;
  let child: ChildProcess;
  let thrown: Error | undefined;
  try {
    child = spawn(file, args, { cwd, env, stdio, detached: true });
  } catch (error) {
    // Node throws some failures (E2BIG, a NUL) and emits the rest. A spawn that must fail makes both an event.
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

/** Polls for surviving descendants with backoff, since no event reports their exit. The timers are unreferenced. */
export function follow(tree: Pick<ProcessTree, "isAlive" | "signal">, exit: Promise<ProcessExit>): RunningProgram {
  let over = false;
  let stopping: Promise<void> | undefined;
  let timer: NodeJS.Timeout | undefined;
  let poll: (delay: number) => void;

  function isAlive(): boolean {
    over ||= !tree.isAlive();
    return !over;
  }

  const gone = new Promise<void>((resolve) => {
    poll = (delay) => {
      clearTimeout(timer);
      if (!isAlive()) return resolve();
      timer = setTimeout(poll, delay, Math.min(delay * 2, stopping ? STOPPING_POLL_MS : SLOWEST_POLL_MS)).unref();
    };
    // The first poll is delayed, so that it doesn't hold up whoever awaits the exit.
    void exit.then(() => {
      if (stopping) poll(1);
      else timer = setTimeout(poll, FIRST_POLL_MS, FIRST_POLL_MS).unref();
    });
  });

  async function escalate(): Promise<void> {
    for (const signal of ["SIGTERM", "SIGKILL"] as const) {
      if (over) return;
      tree.signal(signal);
      if (timer) poll(1);
      await within(GRACE_MS, gone);
    }
  }

  function checkNow(): boolean {
    if (!isAlive() && timer) poll(1);
    return !over;
  }

  return { exit, gone, isAlive: checkNow, stop: () => (stopping ??= escalate()) };
}

/**
 * A session leader and all that it started. On Linux that includes children that moved to a group of their own, as
 * `timeout` does, or to a session of their own while their parent lives. Elsewhere it is the leader's group.
 */
class ProcessTree {
  readonly leader: number;
  readonly #startedAt = Date.now();
  #members: readonly ProcessEntry[] = [];
  #hasEnded = false;

  constructor(leader: number) {
    this.leader = leader;
  }

  /** Takes it as known that no process is left, which spares reading the process table. */
  end(): void {
    this.#hasEnded = true;
  }

  isAlive(): boolean {
    const stillThere = ({ pid, session }: ProcessEntry) => {
      const now = readProcess(pid);
      return now?.session === session && !now.zombie;
    };
    return this.#members.some(stillThere) || this.#liveGroups().length > 0;
  }

  signal(signal: NodeJS.Signals): void {
    for (const group of this.#liveGroups()) signalGroup(group, signal);
  }

  #liveGroups(): number[] {
    if (this.#hasEnded) return [];
    const table = readProcessesSince(this.leader, this.#startedAt);
    const members = withDescendants(table, [this.leader, ...this.#members.map(({ session }) => session)]);
    this.#members = members.filter(({ zombie }) => !zombie);
    // The table comes first because zombies, which some containers never reap, still accept signals.
    if (members.length === 0) return signalGroup(this.leader, 0) ? [this.leader] : [];
    return [...new Set(this.#members.map(({ group }) => group))];
  }
}

function withDescendants(table: readonly ProcessEntry[], sessions: readonly number[]): ProcessEntry[] {
  const members = table.filter(({ session }) => sessions.includes(session));
  const pids = new Set(members.map(({ pid }) => pid));
  const more = table.filter(({ pid, parent }) => pids.has(parent) && !pids.has(pid)).map(({ session }) => session);
  return more.length === 0 ? members : withDescendants(table, [...sessions, ...more]);
}

/** False if the group has no process. */
export function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  return tryOr(false, () => process.kill(-group, signal));
}
