import { onTestFinished } from "vitest";
import { systemClock, systemRandomness } from "../../src/adapters/base/clock.js";
import { ProcessSupervisor } from "../../src/adapters/base/process/supervisor.js";
import { createValidator } from "../../src/adapters/base/validation/ajv-validator.js";
import { lineDiffer } from "../../src/adapters/filesystem/diff/line-differ.js";
import { createFileSystem } from "../../src/adapters/filesystem/node-file-system.js";
import { createSnapshotStore } from "../../src/adapters/git/snapshot-store.js";
import { createShell } from "../../src/adapters/shell/shell.js";
import { SecretMask } from "../../src/domain/permissions/secret-mask.js";
import { scratchFolder } from "../support/scratch.js";

/** The real ports and snapshot store of one machine, with a home of its own. A worker's has no project. */
export function machine(project?: string) {
  const home = scratchFolder();
  const env = { PATH: process.env.PATH, HOME: home };
  const supervisor = new ProcessSupervisor();
  onTestFinished(() => supervisor.stopAll());
  const mask = new SecretMask();
  const stateDir = `${home}/state`;
  const ports = {
    clock: systemClock,
    random: systemRandomness,
    validator: createValidator(),
    files: createFileSystem(),
    differ: lineDiffer,
    shell: createShell({ supervisor, env, mask, home, spillDir: `${home}/spill`, cacheDir: `${home}/cache` }),
    mask,
  };
  return { stateDir, mask, ports, snapshots: createSnapshotStore({ project, stateDir, env, supervisor, exclude: [] }) };
}
