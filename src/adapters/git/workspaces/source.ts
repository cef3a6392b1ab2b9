import { displayPath, isInside } from "../../../domain/paths.js";
import type { TreeId } from "../../../ports/snapshots.js";
import type { StoreOptions } from "../snapshots/repository.js";

/** What workspaces are copied from: the project, or on a worker a checkout of a tree. */
export interface Source extends Pick<StoreOptions, "reach"> {
  readonly root: string;
  /** Absolute paths that are never copied. */
  readonly excluded: readonly string[];
  /** Runs `copy`, which is given the topmost ignored paths. `tree` holds the files that stood still meanwhile. */
  whileCopying(copy: (ignored: readonly string[]) => Promise<void>): Promise<{ tree: TreeId; unsettled: string[] }>;
}

/** The excluded paths that lie in the source, relative to it. */
export function excludedIn({ root, excluded }: Source): string[] {
  return excluded.filter((path) => isInside(path, root)).map((path) => displayPath(path, root));
}
