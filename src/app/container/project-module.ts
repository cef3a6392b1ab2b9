import { join } from "node:path";
import { secretsIn } from "../../adapters/queue/address.js";
import type { QueueExecutorOptions } from "../../adapters/queue/queue-executor.js";
import { journalStore } from "../../adapters/stores/conversations/journal-store.js";
import type { TeamRunner } from "../../domain/agent/team-runner.js";
import { once } from "../../domain/once.js";
import { ok } from "../../domain/result.js";
import type { SnapshotStore } from "../../ports/snapshots.js";
import type { Checkpoints, UndoHistory } from "../../ports/undo.js";
import { defineModule, lazyPort } from "./module.js";
import { type ConnectExecutor, type Lazy, type Paths, TOKENS as T } from "./tokens.js";

/** The snapshot store and what stands on it: undo and teams. None of it loads before it is used. */
export const projectModule = defineModule((provide) => {
  provide(T.Undo, [T.Paths, T.ChildEnvironment, T.Supervisor], (paths, env, supervisor) => {
    const options = { ...storePlaces(paths), folder: paths.folder, env, supervisor };
    const load = once(async () => (await import("../../adapters/git/undo-history.js")).createUndoHistory(options));
    return { ...lazyPort<UndoHistory>(load, ["undo", "redo", "rewind", "diff"]), ...lazyCheckpoints(load) };
  });

  provide(T.Snapshots, [T.Paths, T.ChildEnvironment, T.Supervisor], (paths, env, supervisor) => {
    const options = { ...storePlaces(paths), env, supervisor };
    return once(async () => (await import("../../adapters/git/snapshot-store.js")).createSnapshotStore(options));
  });

  provide(T.TeamStore, [T.Paths], (paths) =>
    once(async () =>
      (await import("../../adapters/stores/teams/journal-team-store.js")).journalTeamStore(teamsFolder(paths)),
    ),
  );

  provide(
    T.Executor,
    [T.Paths, T.WorkspaceConfig, T.WorkPorts, T.Snapshots, T.Models, T.Queue, T.Mask],
    (paths, workspace, ports, loadSnapshots, models, { url }, mask) => {
      if (url !== undefined) return queueConnector(url, { mask, allowList: ports.allowList }, loadSnapshots);
      return async (leadModel) => {
        const [{ LocalExecutor, modelOpener }, snapshots] = await Promise.all([
          import("../../domain/team/index.js"),
          loadSnapshots(),
        ]);
        const conversations = (team: string) => journalStore(join(teamsFolder(paths), team));
        // Each order carries the lead's present mode, which the user may have raised since boot.
        const rules = { ...workspace, mode: "full" } as const;
        return ok(
          new LocalExecutor({
            ports,
            workspace: rules,
            snapshots,
            conversations,
            openModel: modelOpener(models, leadModel),
          }),
        );
      };
    },
  );

  provide(
    T.TeamRunner,
    [T.WorkPorts, T.Mask, T.Settings, T.TeamStore, T.Snapshots, T.Models, T.Undo, T.Executor],
    ({ clock, random }, mask, { team }, loadStore, loadSnapshots, models, checkpoints, connect) => {
      const load = async () => {
        const [{ TeamLead }, store, snapshots] = await Promise.all([
          import("../../domain/team/index.js"),
          loadStore(),
          loadSnapshots(),
        ]);
        return new TeamLead({ clock, random, mask, store, snapshots, models, checkpoints, connect, ...team });
      };
      return lazyPort<TeamRunner>(once(load), ["lead"]);
    },
  );
});

function queueConnector(
  url: string,
  parts: Pick<QueueExecutorOptions, "mask" | "allowList">,
  loadSnapshots: Lazy<SnapshotStore>,
): ConnectExecutor {
  // The password is masked from the start, whether or not a team ever runs.
  for (const secret of secretsIn(url)) parts.mask.add(secret);
  return async (_leadModel, notify) => {
    const [{ connectQueueExecutor }, snapshots] = await Promise.all([
      import("../../adapters/queue/queue-executor.js"),
      loadSnapshots(),
    ]);
    return connectQueueExecutor({ ...parts, url, snapshots, notify });
  };
}

function storePlaces({ locator, project }: Paths) {
  return { project, stateDir: locator.projectStateDir(project), exclude: [locator.profileDir(), locator.agentDir()] };
}

export function teamsFolder({ locator, project }: Paths): string {
  return join(locator.projectStateDir(project), "team-journals");
}

/** A turn that changes nothing loads nothing. */
function lazyCheckpoints(load: Lazy<Checkpoints>): Checkpoints {
  return {
    recordTurn(turn, warn) {
      let recorder: Promise<ReturnType<Checkpoints["recordTurn"]>> | undefined;
      return {
        async changing(path) {
          recorder ??= load().then((checkpoints) => checkpoints.recordTurn(turn, warn));
          return (await recorder).changing(path);
        },
        end: async () => (await recorder)?.end(),
      };
    },
  };
}
