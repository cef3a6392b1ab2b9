// inversify keeps its metadata through this, and leaves it to us to supply.
import "reflect-metadata/lite";
import { Container, type ContainerModule } from "inversify";
import type { Mode } from "../invocation/parse.js";
import { type CommandLine, oneShotModule, profileModule, replModule } from "./command-modules.js";
import { machineModule } from "./machine-module.js";
import { defineModule } from "./module.js";
import { networkModule } from "./network-module.js";
import { projectModule } from "./project-module.js";
import { type Host, TOKENS as T } from "./tokens.js";

const agentModule = defineModule((provide) => {
  provide(
    T.WorkPorts,
    [T.Clock, T.Randomness, T.Validator, T.Mask, T.Files, T.Searcher, T.Differ, T.Shell, T.Web, T.AllowList],
    (clock, random, validator, mask, files, searcher, differ, shell, web, allowList) => {
      return { clock, random, validator, mask, files, searcher, differ, shell, web, allowList };
    },
  );
  provide(T.AgentPorts, [T.WorkPorts, T.Undo, T.TeamRunner], (ports, checkpoints, teamLeader) => {
    return { ...ports, checkpoints, teamLeader };
  });
});

/** Each mode's front door. The protocols bring their own, and have no view. */
const FRONT_DOORS: Partial<Record<Mode, (commandLine: CommandLine) => ContainerModule>> = {
  print: oneShotModule,
  subcommand: oneShotModule,
  repl: replModule,
};

/** The container of one command's mode. The boot stages add `Paths`, `Settings` and `WorkspaceConfig` as they work them out. */
export function createContainer(mode: Mode, host: Host, commandLine: CommandLine): Container {
  const frontDoor = FRONT_DOORS[mode]?.(commandLine);
  return containerWith(host, profileModule(commandLine), ...(frontDoor ? [frontDoor] : []));
}

export function containerWith(host: Host, ...modules: ContainerModule[]): Container {
  const container = new Container({ jitless: true });
  container.bind(T.Host).toConstantValue(host);
  container.load(machineModule, networkModule, projectModule, agentModule, ...modules);
  return container;
}
