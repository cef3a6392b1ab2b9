import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { isInside } from "../../domain/paths.js";
import type { Environment } from "../../ports/io.js";
import { tryOr } from "../base/files/file-failures.js";
import { makePrivateFolderSync } from "../base/files/private-files.js";
import { realPath } from "../base/files/real-path.js";
import { removeTree } from "../base/files/remove-tree.js";

export const TASK_TEMP_PREFIX = "indusagi-task-";

/**
 * The temporary files of one task, or of one isolated agent. They aren't in the profile, since a socket's path is
 * limited to about 100 bytes.
 */
export class TaskTemp {
  /** The task's `TMPDIR`, a real path that is the same inside a sandbox and outside. */
  readonly path: string;
  readonly #root: string;

  constructor(env: Environment, project: string | undefined) {
    const makeIn = (parent: string) => mkdtempSync(join(parent, TASK_TEMP_PREFIX));
    const usual = env.TMPDIR && realPath(env.TMPDIR);
    const isUsable = usual && !(project && isInside(usual, project));
    this.#root = (isUsable && tryOr(undefined, () => makeIn(usual))) || makeIn(realPath("/tmp") ?? "/tmp");
    this.path = this.#folder("t");
  }

  get environment(): Environment {
    return { TMPDIR: this.path, TMP: this.path, TEMP: this.path };
  }

  /** The folder to mount in place of a shared one, such as `/tmp`. It outlasts each of the task's sandboxes. */
  backingFor(shared: string): string {
    return this.#folder(shared.replaceAll("/", "_"));
  }

  /** What can't be removed is left for the system's own cleaning. */
  remove(): Promise<void> {
    return removeTree(this.#root).catch(() => {});
  }

  #folder(name: string): string {
    makePrivateFolderSync(join(this.#root, name));
    return join(this.#root, name);
  }
}
