import type { Environment } from "../../../../ports/io.js";
import type { SandboxSpec } from "../backend.js";

/** The descriptor on which the launcher reads its plan, as JSON. */
export const PLAN_FD = 4;

/** What Landlock allows, each for a path and all below it. */
export interface Grants {
  readonly read: readonly string[];
  readonly write: readonly string[];
  /** Their files can be read and written, but none can be made or removed. */
  readonly streams: readonly string[];
  /** Set if only the folders that are granted can be listed. */
  readonly coverListing: boolean;
}

export interface LaunchPlan
  extends Pick<SandboxSpec, "rules" | "network" | "closedPorts" | "openPorts" | "tempClaims"> {
  /** Set if the launcher starts in a new network namespace. */
  readonly hasOwnNetwork: boolean;
  readonly grants: Grants;
  /** Set if the grants leave a hidden file readable, so that the broker must see every file that is opened. */
  readonly checksReads: boolean;
  /** Paths that can't be renamed or removed. */
  readonly pinned: readonly string[];
  /** The shell's environment. The launcher has none, so that `NODE_OPTIONS` can't run code outside the sandbox. */
  readonly env: Environment;
  /** The newest version of Landlock to use, if the kernel has it. */
  readonly maxAbi: number;
}
