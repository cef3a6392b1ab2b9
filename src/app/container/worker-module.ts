import { join } from "node:path";
import { takeWriterLock } from "../../adapters/base/files/lock.js";
import { createSnapshotStore } from "../../adapters/git/snapshot-store.js";
import { SCRIPTED } from "../../adapters/models/lookup.js";
import { startQueueWorker } from "../../adapters/queue/queue-worker.js";
import { journalStore } from "../../adapters/stores/conversations/journal-store.js";
import { fail, ok } from "../../domain/result.js";
import { oneLine } from "../../domain/text/clip.js";
import type { Result } from "../../ports/result.js";
import type { Module } from "./module.js";
import { type Host, type Paths, TOKENS as T } from "./tokens.js";

const MAX_LOGGED_CHARS = 500;

const NEEDS = {
  host: T.Host,
  paths: T.Paths,
  settings: T.Settings,
  config: T.WorkspaceConfig,
  env: T.ChildEnvironment,
  supervisor: T.Supervisor,
  ports: T.WorkPorts,
  models: T.Models,
  ownModel: T.ModelGateway,
  budget: T.Budget,
  mask: T.Mask,
};

/** A queue worker, with a snapshot store and conversations of its own. */
export const workerModule: Module = (provide) =>
  provide(T.StartWorker, NEEDS, ({ host, paths, settings, config, env, supervisor, ...deps }) => async (options) => {
    const stateDir = claimStateDir(paths, host);
    if (!stateDir.ok) return stateDir;
    const worker = await startQueueWorker({
      ...deps,
      ...options,
      stateDir: stateDir.value,
      snapshots: createSnapshotStore({ stateDir: stateDir.value, exclude: [], env, supervisor }),
      workspace: settings.tools?.collection === "read-only" ? { ...config, mode: "read-only" } : config,
      scriptProvider: SCRIPTED,
      conversationsIn: journalStore,
      log: (line) => host.notify(oneLine(deps.mask.apply(line), MAX_LOGGED_CHARS)),
    });
    if (worker.ok) host.closables.push(() => worker.value.close());
    return worker;
  });

/** The first folder that no running worker holds, so that a restarted worker finds its unfinished work. */
function claimStateDir({ locator }: Paths, { closables }: Host): Result<string> {
  for (let number = 1; ; number++) {
    const folder = join(locator.profileDir(), "workers", String(number));
    const lock = takeWriterLock(folder);
    if (lock.ok) {
      closables.push(() => lock.value.release());
      return ok(folder);
    }
    if (lock.error.kind !== "held") return fail(lock.error.message);
  }
}
