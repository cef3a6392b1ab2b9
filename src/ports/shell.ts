import type { Result } from "./result.js";

/**
 * What a sandboxed command may touch, as real paths. It reads everything that isn't hidden, and writes only
 * `writable`, temp folders and package caches. Where paths nest, the deepest rule wins.
 */
export interface SandboxPolicy {
  readonly writable: readonly string[];
  /** Read-only, even inside a temp folder or a hidden one. */
  readonly readable: readonly string[];
  /** Neither readable nor writable. They need not exist. */
  readonly hidden: readonly string[];
  readonly network: boolean;
}

export interface SandboxStatus {
  readonly backend: "bubblewrap" | "landlock" | "sandbox-exec" | "none";
  readonly canBlockNetwork: boolean;
  /** Whether `.git/hooks` and `.git/config` stay read-only. */
  readonly protectsGit: boolean;
  /** Why each better backend is not in use. */
  readonly problems: readonly string[];
}

/** A project and its copy, as real paths. */
export interface Relocation {
  readonly from: string;
  readonly to: string;
}

export interface CommandSpec {
  readonly command: string;
  readonly folder: string;
  /** Without it, standard input is at its end. */
  readonly stdin?: string;
  readonly timeoutMs?: number;
  /** A confined command never runs free: if the sandbox fails, so does the start. */
  readonly confinement?: SandboxPolicy;
  /** What the environment names in the project, such as an active virtual environment, is to be found in the copy. */
  readonly relocation?: Relocation;
  /** Live output: masked, throttled, and lossy under a flood. */
  readonly onOutput?: (text: string) => void;
}

export interface CommandExit {
  readonly ending: "exited" | "timed_out" | "stopped";
  /** 128 plus the signal's number, if a signal ended it. */
  readonly code: number;
  readonly durationMs: number;
}

export interface RunningCommand {
  /** Settles when the shell exits, even if its background children live on. */
  readonly exit: Promise<CommandExit>;
  /**
   * Both streams since the last call, masked: at most 24,000 characters, with a note in place of what was cut that
   * says where to read it. Binary output is described, not returned.
   */
  takeOutput(): string;
  /** Ends the command and all that it left behind. */
  stop(): Promise<void>;
  /** Settles when none of the command's processes is left. */
  readonly gone: Promise<void>;
}

/** Children get no terminal, pager, editor or provider secret, and don't outlive this process. */
export interface Shell {
  /** Probes by running a command, once. */
  sandbox(): Promise<SandboxStatus>;
  start(spec: CommandSpec): Promise<Result<RunningCommand>>;
}
