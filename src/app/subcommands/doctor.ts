import { gitVersion } from "../../adapters/git/version.js";
import { providerTable } from "../../adapters/models/providers.js";
import { columns } from "../../adapters/repl/columns.js";
import type { BootContext } from "../boot/context.js";
import { TOKENS } from "../container/tokens.js";
import { print } from "../runners/print.js";
import type { CommandHandler } from "../runners/runner.js";
import { resolveVersion } from "../version.js";

/** Reports what is in force, by trying it where it can be tried. */
export const handle: CommandHandler = async (context) => {
  if (context.invocation.flags.live) return (await import("./doctor-live.js")).handle(context);
  const { settings, settingsFiles, locator, cwd, project, modelId } = context;
  const sections: [string, readonly string[]][] = [
    ["Version", [`indusagi ${resolveVersion()}, Node ${process.versions.node}, ${process.platform}`]],
    ["Folder", [cwd]],
    ["Project", [project]],
    ["Profile", [locator.profileDir()]],
    ["Settings", settingsFiles.map(({ path, state }) => `${path}: ${state}`)],
    ["Model", [modelId]],
    ["Credentials", await credentials(context)],
    ["Permissions", [`${settings.permissions?.mode}`]],
    ["Sandbox", await sandbox(context)],
    ["Git", [await git(context)]],
    [
      "Hooks",
      Object.entries(settings.hooks ?? {}).flatMap(([event, hooks]) =>
        hooks.map(({ command }) => `${event}: ${command}`),
      ),
    ],
    ["MCP servers", settings.mcpServers?.map(({ id }) => id) ?? []],
    ["Skills", context.container.get(TOKENS.WorkspaceConfig).skills?.map(({ name }) => name) ?? []],
  ];
  const rows = sections.flatMap(([title, lines]) =>
    (lines.length > 0 ? lines : ["none"]).map((line, index) => [index === 0 ? title : "", line]),
  );
  return print(context, columns(rows));
};

/** By name only. */
async function credentials({ container, settings }: BootContext): Promise<string[]> {
  const { env } = container.get(TOKENS.Host);
  const stored = await container.get(TOKENS.Credentials).readAll();
  const variables = providerTable(settings.providers, env).flatMap(({ id, keyVariables, cloud }) =>
    [...keyVariables, ...(cloud?.variables ?? [])].filter((name) => env[name]).map((name) => `${id}: ${name}`),
  );
  return [
    ...variables,
    ...(stored.ok ? Object.keys(stored.value).map((id) => `${id}: stored in auth.json`) : [stored.error]),
  ];
}

async function sandbox({ container, settings }: BootContext): Promise<string[]> {
  const { backend, canBlockNetwork, protectsGit, problems } = await container.get(TOKENS.Shell).sandbox();
  if (backend === "none") return ["none works, so every command asks first", ...problems];
  const blocked = canBlockNetwork
    ? "blocked"
    : "to be blocked, which this backend can't do, so every command asks first";
  return [
    settings.permissions?.mode === "full" ? `${backend} works, but the mode is full, so it is not used` : backend,
    `network: ${settings.sandbox?.network === false ? blocked : "open"}`,
    `.git/hooks and .git/config: ${protectsGit ? "read-only" : "not protected; install bubblewrap for that"}`,
    ...(settings.sandbox?.write ?? []).map((path) => `also writes ${path}`),
    ...(settings.sandbox?.read ?? []).map((path) => `also reads ${path}`),
    ...problems,
  ];
}

/** Finds git as undo does, and so never runs one from inside the project. */
async function git({ container, project }: BootContext): Promise<string> {
  const version = await gitVersion(container.get(TOKENS.Supervisor), container.get(TOKENS.ChildEnvironment), project);
  return version ?? "not found; teams need it, and so does undoing what commands did";
}
