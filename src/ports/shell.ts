import type { MountView } from "./files.js";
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
  /** `by-host` reaches loopback, and whatever the command's owner permits. False reaches nothing outside the sandbox. */
  readonly network: boolean | "by-host";
  /**
   * Makes the policy an allow-list. The command then sees only the listed paths, the system's programs, and a home and
   * temp folders of its own. Of this machine's services, it reaches only those whose ports the shell was given.
   */
  readonly isolated?: boolean;
}

export interface SandboxStatus {
  readonly backend: "bubblewrap" | "landlock" | "sandbox-exec" | "none";
  readonly canBlockNetwork: boolean;
  /** False if it can't enforce an `isolated` policy. */
  readonly canIsolate?: boolean;
  /** Set if a task's sandbox has a loopback and a `/tmp` of its own. With the network open, loopback is still shared. */
  readonly isolatesTasks?: boolean;
  /** What this backend can't stop here, each as a clause such as "signalling your other processes". */
  readonly gaps?: readonly string[];
  /** Why each better backend is not in use. */
  readonly problems: readonly string[];
}

/** A task's workspace, which stands in for the project. Both are real paths, and they are one if it is mounted. */
export interface CommandWorkspace {
  readonly project: string;
  readonly root: string;
  readonly view?: MountView | undefined;
}

/** The agent behind a command. Commands with one owner and one policy share a sandbox. */
export interface CommandOwner {
  /** Where its commands' long output goes, if not to the shell's own folder for that. */
  readonly spillDir?: string | undefined;
  /** Decides on a connection to a host name or address. A failure is the reason. */
  permitHost(host: string): Promise<Result<void>>;
  /** Hears what the sandbox did on its own, such as putting back git's configuration. */
  warn(text: string): void;
}

export interface CommandSpec {
  readonly command: string;
  readonly folder: string;
  /** Without it, standard input is at its end. */
  readonly stdin?: string;
  readonly timeoutMs?: number;
  /** A confined command never runs free: if the sandbox fails, so does the start. */
  readonly confinement?: SandboxPolicy;
  readonly owner?: CommandOwner;
  /** Set if the command only reads files, so that it needn't wait for the sandbox's network. */
  readonly onlyReads?: boolean;
  /** The command, its folder and its confinement are then all as seen from there. */
  readonly workspace?: CommandWorkspace;
  /** Set for a teammate or a check. Its owner gets its own temp folder, and only some of the user's loopback ports. */
  readonly isTask?: boolean;
  /** Live output: masked, throttled, and lossy under a flood. */
  readonly onOutput?: (text: string) => void;
}

export interface CommandExit {
  readonly ending: "exited" | "timed_out" | "stopped";
  /** 128 plus the signal's number, if a signal ended it. */
  readonly code: number;
  readonly durationMs: number;
  /** Set if the shell exited, but a process that it started runs on. */
  readonly leftRunning?: boolean;
}

export interface RunningCommand {
  /** Settles when the shell exits, even if its background children live on. */
  readonly exit: Promise<CommandExit>;
  /**
   * Both streams since the last call, masked: at most 24,000 characters, with a note in place of what was cut that
   * says where to read it. Binary output is described, not returned.
   */
  takeOutput(): string;
  /** Lets it run on past its timeout. */
  cancelTimeout?(): void;
  /** Ends the command and all that it left behind. */
  stop(): Promise<void>;
  /** Settles when none of the command's processes is left. */
  readonly gone: Promise<void>;
}

export type ConnectionSpec = Required<Pick<CommandSpec, "command" | "folder" | "confinement" | "owner">>;

/** A program that speaks a protocol on its standard streams. Its output isn't masked, and its errors are dropped. */
export interface ConnectedProgram {
  write(bytes: Uint8Array): void;
  onOutput(listener: (bytes: Uint8Array) => void): void;
  /** Settles with its exit code. */
  readonly exit: Promise<number>;
  stop(): Promise<void>;
}

/** Children get no terminal, pager, editor or provider secret, and don't outlive this process. */
export interface Shell {
  /** Probes by running a command, once. */
  sandbox(): Promise<SandboxStatus>;
  start(spec: CommandSpec): Promise<Result<RunningCommand>>;
  /** Starts a server in the sandbox. Without this, no language server runs. */
  connect?(spec: ConnectionSpec): Promise<Result<ConnectedProgram>>;
  /** Whether commands can run in a workspace's view, sandboxed ones too. */
  entersViews?(): Promise<boolean>;
  /** Ends the owner's sandboxes, and every process in them. */
  release?(owner: CommandOwner): Promise<void>;
}
