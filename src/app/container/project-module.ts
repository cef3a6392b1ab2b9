import { join } from "node:path";
import { journalStore } from "../../adapters/conversations/journal-store.js";
import { secretsIn } from "../../adapters/queue/address.js";
import type { QueueExecutorOptions } from "../../adapters/queue/queue-executor.js";
import { once } from "../../domain/once.js";
import { ok } from "../../domain/result.js";
import type { TeamLeader } from "../../domain/team/host.js";
import type { SnapshotStore } from "../../ports/snapshots.js";
import type { Checkpoints, UndoHistory } from "../../ports/undo.js";
import { defineModule, lazyPort } from "./module.js";
import { type ConnectExecutor, type Lazy, type Site, TOKENS as T } from "./tokens.js";

/** The snapshot store and what stands on it: undo and teams. None of it loads before it is used. */
export const projectModule = defineModule((provide) => {
  provide(T.Undo, [T.Site, T.ChildEnvironment, T.Supervisor], (site, env, supervisor) => {
    const options = { ...storePlaces(site), folder: site.folder, env, supervisor };
    const load = once(async () => (await import("../../adapters/git/undo-history.js")).createUndoHistory(options));
    return { ...lazyPort<UndoHistory>(load, ["undo", "redo", "rewind", "diff"]), ...lazyCheckpoints(load) };
  });

  provide(T.Snapshots, [T.Site, T.ChildEnvironment, T.Supervisor], (site, env, supervisor) => {
    const options = { ...storePlaces(site), env, supervisor };
    return once(async () => (await import("../../adapters/git/snapshot-store.js")).createSnapshotStore(options));
  });

  provide(T.TeamStore, [T.Site], (site) =>
    once(async () => (await import("../../adapters/teams/journal-team-store.js")).journalTeamStore(teamsFolder(site))),
  );

  provide(
    T.Executor,
    [T.Site, T.Workplace, T.WorkPorts, T.Snapshots, T.Models, T.Queue, T.Mask],
    (site, workplace, ports, loadSnapshots, models, { url }, mask) => {
      if (url !== undefined) return queueConnector(url, { mask, allowList: ports.allowList }, loadSnapshots);
      return async (leadModel) => {
        const [{ LocalExecutor, modelOpener }, snapshots] = await Promise.all([
          import("../../domain/team/index.js"),
          loadSnapshots(),
        ]);
        const conversations = (team: string) => journalStore(join(teamsFolder(site), team));
        // Each order carries the lead's present mode, which the user may have raised since boot.
        const rules = { ...workplace, mode: "full" } as const;
        return ok(
          new LocalExecutor({
            ports,
            workplace: rules,
            snapshots,
            conversations,
            openModel: modelOpener(models, leadModel),
          }),
        );
      };
    },
  );

  provide(
    T.TeamLeader,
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
      return lazyPort<TeamLeader>(once(load), ["lead"]);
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

function storePlaces({ locator, project }: Site) {
  return { project, stateDir: locator.projectStateDir(project), exclude: [locator.profileDir(), locator.agentDir()] };
}

export function teamsFolder({ locator, project }: Site): string {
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
