import type { SandboxStatus } from "../../../ports/shell.js";
import type { Rule } from "./rules.js";

export type Argv = readonly [file: string, ...args: string[]];

export interface SandboxSpec {
  /** Layered. Their paths need not exist. */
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
  /** What goes before a command to run it in the spec. */
  prefix(spec: SandboxSpec): Argv;
  canCreateIn(rules: readonly Rule[], folder: string): boolean;
}

/** What root keeps in a sandbox: enough to work on files that others own, and nothing that leads out. */
export const ROOT_CAPABILITIES = ["chown", "dac_override", "fowner"];
