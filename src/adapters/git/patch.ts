import { isUtf8 } from "node:buffer";
import { rmSync } from "node:fs";
import type { TreeId } from "../../ports/snapshots.js";
import { layOutRepository, type Repository, writeUnshared } from "./repository.js";

/** A patch that survives being a string: if it would hold text that isn't UTF-8, every file goes in as binary. */
export async function patchBetween(repository: Repository, from: TreeId, to: TreeId): Promise<string> {
  const args = ["diff-tree", "-r", "-p", "--binary", "--full-index", "--no-renames", from, to];
  const patch = await repository.git(args);
  if (isUtf8(patch)) return patch.toString();
  const gitDir = repository.scratchPath();
  try {
    layOutRepository(gitDir, "");
    writeUnshared(`${gitDir}/info/attributes`, "* -diff\n");
    const env = { GIT_DIR: gitDir, GIT_OBJECT_DIRECTORY: repository.objects };
    return (await repository.git(args, { env })).toString();
  } finally {
    rmSync(gitDir, { recursive: true, force: true });
  }
}
