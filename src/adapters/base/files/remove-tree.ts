import { chmod, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { PRIVATE_FOLDER } from "./private-files.js";

/** Removes a folder, even if a program has made parts of it read-only, as Go does with its modules. */
export async function removeTree(folder: string): Promise<void> {
  const remove = () => rm(folder, { recursive: true, force: true });
  await remove().catch(() => unlock(folder).then(remove));
}

/** The failed removal may still be at work, so a folder can go at any moment. */
async function unlock(folder: string): Promise<void> {
  await chmod(folder, PRIVATE_FOLDER).catch(() => {});
  for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
    if (entry.isDirectory()) await unlock(join(folder, entry.name));
  }
}
