import type { MountView } from "../../../ports/files.js";

/** Where a workspace's files are. */
export interface Site {
  /** As its commands see it. */
  readonly root: string;
  /** The path by which this process gets there. For a mount, it leads through `/proc`. */
  readonly hostPath: string;
  readonly view?: MountView;
}
