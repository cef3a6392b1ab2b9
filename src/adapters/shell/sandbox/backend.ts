import type { MountView } from "../../../ports/files.js";
import type { Environment } from "../../../ports/io.js";
import type { SandboxPolicy, SandboxStatus } from "../../../ports/shell.js";
import type { ProcessSupervisor, SupervisedProcess } from "../../base/process/supervisor.js";
import type { Rule } from "./rules.js";

export type Argv = readonly [file: string, ...args: string[]];

export interface SandboxHost {
  readonly supervisor: ProcessSupervisor;
  /** The result of `childEnvironment`. */
  readonly env: Environment;
  /** The environment that names the user's own proxy, if commands don't inherit it. */
  readonly outerEnv?: Environment;
  readonly home: string;
  /** The home folder of isolated commands. Without it, each owner's lies among its temporary files. */
  readonly isolatedHome?: string | undefined;
  /** Its real path. Commands can write it, so neither the sandbox's launcher nor the shell is taken from there. */
  readonly project?: string;
  /** A folder in our profile, for the sandbox's own caches. */
  readonly cacheDir: string;
  /** The user's loopback ports that tasks reach, if not the usual ones. Isolated commands reach no others. */
  readonly taskPorts?: readonly number[];
}

export interface SandboxSpec {
  /** Rules in the order that `layered` gives. Their paths need not exist. */
  readonly rules: readonly Rule[];
  readonly network: SandboxPolicy["network"];
  /** Where the rules' paths lead, if not to this process's own files. */
  readonly view?: MountView | undefined;
  /** The folder whose FIFOs commands must be able to write. A probe has none. */
  readonly scratch?: string;
  /** Loopback ports that would be a way round our proxy, such as the user's own proxy's. */
  readonly closedPorts: readonly number[];
  /** For a task that shares the user's loopback: the only ports there that it reaches, besides its own servers'. */
  readonly openPorts?: readonly number[];
  /** For a task that shares these temp folders: the file through which tasks claim their entries. */
  readonly tempClaims?: { readonly folders: readonly string[]; readonly lockFile: string };
}

/** Starts the sandbox's shell behind a prefix. Descriptors 0 to 3 are the shell's; `pipes` more follow from 4. */
export type SpawnShell = (prefix: Argv, pipes?: number) => SupervisedProcess;

export interface Launched {
  readonly launcher: SupervisedProcess;
  /** Our id of a process inside, for a sandbox that has its own process table. */
  readonly insidePid?: Promise<number | undefined>;
  /** True once a new sandbox could read files that this one can't. */
  readonly isOutdated?: () => boolean;
}

export interface Backend {
  readonly name: SandboxStatus["backend"];
  readonly canBlockNetwork: boolean;
  /** Set if it gives the sandbox a loopback of its own, unless the network is open. */
  readonly hasOwnNetwork: boolean;
  /** Set if it mounts a rule's `backing`. */
  readonly hasOwnTemp?: boolean;
  /** Set if it can enforce rules that hide the root, and keep commands off the user's loopback. */
  readonly canIsolate: boolean;
  /** What tasks and isolated commands run in, if that differs. */
  readonly forTasks?: Backend;
  readonly protectsGit: boolean;
  readonly gaps: readonly string[];
  /** `env` is what `spawn` gives to the prefix, and what the shell must have. */
  launch(spec: SandboxSpec, spawn: SpawnShell, env: Environment): Launched;
  canCreateIn(rules: readonly Rule[], folder: string): boolean;
}

/** The capabilities that root keeps in a sandbox: enough to work on others' files, and none that allow escape. */
export const ROOT_CAPABILITIES = ["chown", "dac_override", "fowner"];
