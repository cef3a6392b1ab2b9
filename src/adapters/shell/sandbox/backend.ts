import type { SandboxStatus } from "../../../ports/shell.js";
import type { Rule } from "./rules.js";

export type Argv = readonly [file: string, ...args: string[]];

export interface SandboxSpec {
  /** Rules in the order that `layered` gives. Their paths need not exist. */
  readonly rules: readonly Rule[];
  readonly network: boolean;
  readonly folder: string;
  /** Whether standard output is a FIFO, which `/dev/stdout` opens as the file that it is. */
  readonly outputIsFifo: boolean;
}

export interface Backend {
  readonly name: SandboxStatus["backend"];
  readonly canBlockNetwork: boolean;
  readonly protectsGit: boolean;
  /** The arguments to put before a command to run it in the sandbox. */
  prefix(spec: SandboxSpec): Argv;
  canCreateIn(rules: readonly Rule[], folder: string): boolean;
}

/** The capabilities that root keeps in a sandbox: enough to work on others' files, and none that allow escape. */
export const ROOT_CAPABILITIES = ["chown", "dac_override", "fowner"];
