import { join } from "node:path";
import { secretsIn } from "../../adapters/queue/address.js";
import { journalStore } from "../../adapters/stores/conversations/journal-store.js";
import type { TeamRunner } from "../../domain/agent/team-runner.js";
import { modelOpener } from "../../domain/model-call/model-opener.js";
import { once } from "../../domain/once.js";
import { fail, ok } from "../../domain/result.js";
import { limitsToSend, unreadableFiles } from "../../domain/team/teammate/lead-limits.js";
import type { Settings } from "../../ports/settings.js";
import type { Checkpoints, UndoHistory } from "../../ports/undo.js";
import type { WorkingTree } from "../../ports/working-tree.js";
import { type Lazy, lazyPort, type Module } from "./module.js";
import { type Paths, TOKENS as T } from "./tokens.js";

const GIT_NEEDS = { paths: T.Paths, env: T.ChildEnvironment, supervisor: T.Supervisor };
const TEAM_NEEDS = { ...GIT_NEEDS, settings: T.Settings };

/** The snapshot store and what stands on it: undo and teams. None of it loads before it is used. */
export const projectModule: Module = (provide) => {
  provide(T.Undo, GIT_NEEDS, ({ paths, ...processes }) => {
    const stateDirOf = (project: string) => paths.locator.projectStateDir(project);
    const options = { ...storePlaces(paths), folder: paths.folder, stateDirOf, ...processes };
    const load = once(async () => (await import("../../adapters/git/undo-history.js")).createUndoHistory(options));
    return { ...lazyPort<UndoHistory>(load, ["list", "undo", "redo", "rewind", "diff"]), ...lazyCheckpoints(load) };
  });

  provide(T.WorkingTree, GIT_NEEDS, ({ paths: { project }, ...processes }) => {
    const load = async () =>
      (await import("../../adapters/git/working-tree.js")).createWorkingTree({ project, ...processes });
    return lazyPort<WorkingTree>(once(load), ["isRepository", "hasRevision", "uncommitted", "ofBranch"]);
  });

  provide(T.Snapshots, TEAM_NEEDS, ({ paths, settings, ...processes }) => {
    const spareDir = join(paths.locator.profileDir(), "spare-copies");
    const options = { ...storePlaces(paths), spareDir, reach: reachOf(paths, settings), ...processes };
    return once(async () => (await import("../../adapters/git/snapshot-store.js")).createSnapshotStore(options));
  });

  provide(T.Branches, TEAM_NEEDS, ({ paths, settings, ...processes }) => {
    const options = { ...storePlaces(paths), reach: reachOf(paths, settings), ...processes };
    return once(async () => (await import("../../adapters/git/branches.js")).createBranches(options));
  });

  provide(T.TeamStore, { paths: T.Paths }, ({ paths }) => async (warn) => {
    const { journalTeamStore } = await import("../../adapters/stores/teams/journal-team-store.js");
    return journalTeamStore(teamsFolder(paths), warn);
  });

  provide(
    T.MakeTeamRunner,
    {
      clock: T.Clock,
      random: T.Randomness,
      mask: T.Mask,
      models: T.Models,
      checkpoints: T.Checkpoints,
      connect: T.Executor,
      settings: T.Settings,
      loadStore: T.TeamStore,
      loadSnapshots: T.Snapshots,
      loadBranches: T.Branches,
      files: T.Files,
    },
    ({ settings, loadStore, loadSnapshots, loadBranches, ...ports }) =>
      (branch) => {
        const load = async () => {
          const team = import("../../domain/team/index.js");
          const [{ TeamLead }, branches, store, snapshots] = await Promise.all([
            team,
            loadBranches(),
            loadStore(),
            loadSnapshots(),
          ]);
          return new TeamLead({ ...ports, store, snapshots, branches, branch, ...settings.team });
        };
        return lazyPort<Required<TeamRunner>>(once(load), ["lead", "manage"]);
      },
  );
};

export function teamRunnerModule(branch?: string): Module {
  return (provide) => provide(T.TeamRunner, { make: T.MakeTeamRunner }, ({ make }) => make(branch));
}

/** Where teams' tasks run: on the workers of the queue at this URL, or else in this process. */
export function executorModule(queueUrl: string | undefined): Module {
  return queueUrl === undefined ? localExecutorModule : queueExecutorModule(queueUrl);
}

const localExecutorModule: Module = (provide) =>
  provide(
    T.Executor,
    { paths: T.Paths, config: T.WorkspaceConfig, ports: T.WorkPorts, loadSnapshots: T.Snapshots, models: T.Models },
    ({ paths, config, ports, loadSnapshots, models }) =>
      async (leadModel, _notify, tools) => {
        const team = import("../../domain/team/index.js");
        const [{ LocalExecutor }, snapshots] = await Promise.all([team, loadSnapshots()]);
        const conversations = (name: string) => journalStore(join(teamsFolder(paths), name));
        // Each job carries the lead's present mode, which the user may have raised since boot.
        const workspace = { ...config, mode: "full" } as const;
        const openModel = modelOpener(models, leadModel);
        return ok(new LocalExecutor({ ports, workspace, snapshots, conversations, openModel, tools }));
      },
  );

function queueExecutorModule(url: string): Module {
  const needs = {
    mask: T.Mask,
    allowList: T.AllowList,
    config: T.WorkspaceConfig,
    settings: T.Settings,
    paths: T.Paths,
    loadSnapshots: T.Snapshots,
  };
  return (provide) =>
    provide(T.Executor, needs, ({ config, settings, paths, loadSnapshots, ...ports }) => {
      // The password is masked from the start, whether or not a team ever runs.
      for (const secret of secretsIn(url)) ports.mask.add(secret);
      return async (_leadModel, notify, tools) => {
        if (tools.length > 0) return fail("The embedding program's tools can't be sent to a queue's workers.");
        const queue = import("../../adapters/queue/queue-executor.js");
        const [{ connectQueueExecutor }, snapshots] = await Promise.all([queue, loadSnapshots()]);
        const limits = { ...settings.sandbox, isolated: config.boundary?.isolated };
        const { rules, home, folder = paths.project } = config;
        const place = { project: paths.project, folder, home };
        const sandbox = limitsToSend(limits, place);
        const isWithheld = unreadableFiles(rules?.deny ?? [], config.boundary?.hidden ?? [], place);
        return connectQueueExecutor({ ...ports, url, rules, sandbox, isWithheld, snapshots, notify });
      };
    });
}

function storePlaces({ locator, project }: Paths) {
  return { project, stateDir: locator.projectStateDir(project), exclude: [locator.profileDir(), locator.agentDir()] };
}

/** What an isolated agent's commands can read. Undefined for any other agent. */
function reachOf({ project, isolatedHome }: Paths, { sandbox = {} }: Settings): string[] | undefined {
  return isolatedHome === undefined ? undefined : [project, ...(sandbox.read ?? []), ...(sandbox.write ?? [])];
}

function teamsFolder({ locator, project }: Paths): string {
  return join(locator.projectStateDir(project), "team-journals");
}

/** A turn that changes nothing loads nothing. */
function lazyCheckpoints(load: Lazy<Checkpoints>): Checkpoints {
  return {
    recordTurn(turn, warn) {
      let recorder: Promise<ReturnType<Checkpoints["recordTurn"]>> | undefined;
      return {
        async changing(path, command) {
          recorder ??= load().then((checkpoints) => checkpoints.recordTurn(turn, warn));
          return (await recorder).changing(path, command);
        },
        unsaved: async () => (await (await recorder)?.unsaved?.()) ?? { paths: [] },
        end: async () => (await recorder)?.end(),
      };
    },
  };
}
