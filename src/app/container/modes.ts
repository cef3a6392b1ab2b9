import type { Container } from "inversify";
import type { Located, WithTools } from "../boot/context.js";
import { type Mode, type ParsedInvocation, textFlag } from "../invocation/parse.js";
import type { SubcommandName } from "../invocation/subcommands.js";
import { runner as oneShotRunner } from "../runners/one-shot.js";
import { openAgentModule } from "../runners/open-agent.js";
import { agentModule } from "./agent-module.js";
import { baseModule } from "./base-module.js";
import { commandAgentModule, profileModule, streamsModule } from "./command-modules.js";
import { createContainer } from "./create-container.js";
import { type McpUse, mcpModule } from "./mcp-module.js";
import { constant, type Module } from "./module.js";
import { executorModule, projectModule, teamRunnerModule } from "./project-module.js";
import { type Boot, TOKENS as T } from "./tokens.js";
import { oneShotViewModule, replViewModule, teamViewModule } from "./view-modules.js";

interface ModeSpec {
  /** Binds `View`. The protocols have none. */
  readonly view?: Module;
  /** Present if the mode connects to MCP servers. */
  readonly mcp?: McpUse;
  /** Loads the module that binds `Runner`. */
  load(): Promise<{ readonly runner: Module }>;
}

/** What sets each mode and subcommand apart. The embedded mode is in library/embedded-container.ts. */
const MODES: Partial<Record<Mode, ModeSpec>> & Record<SubcommandName, ModeSpec> = {
  print: { view: oneShotViewModule, mcp: {}, load: async () => ({ runner: oneShotRunner }) },
  // A person shouldn't wait long for a slow server.
  repl: { view: replViewModule, mcp: { maxWaitMs: 3000 }, load: () => import("../runners/repl.js") },
  wire: { mcp: {}, load: () => import("../runners/wire.js") },
  // Each of an editor's sessions boots a REPL container of its own.
  acp: { load: () => import("../runners/acp.js") },
  worker: { load: () => import("../runners/worker.js") },
  team: { view: teamViewModule, load: () => import("../subcommands/team.js") },
  undo: { view: oneShotViewModule, load: () => import("../subcommands/undo.js") },
  auth: { load: () => import("../subcommands/auth.js") },
  sessions: { load: () => import("../subcommands/sessions.js") },
  models: { load: () => import("../subcommands/models.js") },
  mcp: { load: () => import("../subcommands/mcp.js") },
  doctor: { load: () => import("../subcommands/doctor.js") },
};

/** The print mode, with a team of candidates in place of one agent. */
const BEST_OF: ModeSpec = { view: oneShotViewModule, load: () => import("../runners/best-of.js") };

function specOf({ mode, subcommand, flags }: ParsedInvocation): ModeSpec | undefined {
  return "best-of" in flags ? BEST_OF : MODES[subcommand ?? mode];
}

/** What boot itself needs before the settings are known: the view, to ask about trust, and the stored credentials. */
export function createBootContainer(context: Omit<Located, "container">): Container {
  const { invocation, io, env, signal, notices, closables, locator, cwd, project } = context;
  const view = specOf(invocation)?.view;
  return createContainer([
    constant(T.Host, { env, closables, notify: notices.post }),
    constant(T.Paths, { locator, folder: cwd, project, spillDir: locator.spillDir() }),
    constant(T.Invocation, invocation),
    constant(T.Io, io),
    constant(T.Signal, signal),
    constant(T.Notices, notices),
    baseModule,
    streamsModule,
    profileModule,
    ...(view ? [view] : []),
  ]);
}

/** The mode's container: a child of the boot container, with everything that depends on the settings. */
export async function createModeContainer(context: WithTools, boot: Boot): Promise<Container> {
  const { invocation, settings, settingsFiles, model, workspace, container } = context;
  const spec = specOf(invocation);
  return createContainer(
    [
      constant(T.Settings, settings),
      constant(T.SettingsFiles, settingsFiles),
      constant(T.UnusedSetup, context.unused),
      constant(T.ChosenModel, model),
      constant(T.WorkspaceConfig, { ...workspace, compaction: { keepWarm: true, ...workspace.compaction } }),
      constant(T.Boot, boot),
      agentModule,
      projectModule,
      teamRunnerModule(textFlag(invocation, "branch")),
      executorModule(textFlag(invocation, "queue")),
      mcpModule(invocation.flags["no-tools"] ? undefined : spec?.mcp),
      commandAgentModule,
      openAgentModule,
      ...(spec ? [(await spec.load()).runner] : []),
    ],
    container,
  );
}
