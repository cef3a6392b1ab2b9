import { mkdirSync, realpathSync, rmSync } from "node:fs";
import { isInside, nameOf } from "../../../domain/paths.js";
import { ifPresent } from "../../base/files/file-failures.js";
import { statOf } from "../snapshots/disk.js";
import { namesIn } from "../snapshots/file-names.js";
import type { ProcessRunner } from "../snapshots/process-runner.js";
import { isInReach } from "../snapshots/repository.js";
import type { Source } from "./source.js";

const PACKAGE_FOLDERS = ["node_modules", "vendor", "Pods", "deps"];

/**
 * Copies each folder of packages that is only a link out of the project, as linked worktrees often have. Through the
 * link, nothing could be installed, and the project's own packages would resolve to another checkout.
 */
export async function copyLinkedPackages(
  runner: ProcessRunner,
  source: Source,
  ignored: readonly string[],
  root: string,
) {
  for (const path of ignored.filter((one) => PACKAGE_FOLDERS.includes(nameOf(one)) && one.isWellFormed())) {
    const target =
      statOf(`${root}/${path}`)?.isSymbolicLink() && ifPresent(() => realpathSync(`${source.root}/${path}`));
    // A link is untrusted, and this copy runs outside the sandbox.
    if (!target || nameOf(target) !== nameOf(path) || !statOf(target)?.isDirectory()) continue;
    if (!isInReach(target, source)) continue;
    if ([source.root, ...source.excluded].some((folder) => isInside(target, folder) || isInside(folder, target)))
      continue;
    rmSync(`${root}/${path}`);
    mkdirSync(`${root}/${path}`);
    await runner.copy(target, namesIn(target), `${root}/${path}`);
  }
}
