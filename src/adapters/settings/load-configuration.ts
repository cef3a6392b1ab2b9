import { existsSync } from "node:fs";
import { pathUnder } from "../base/files/path-under.js";
import { realPath } from "../base/files/real-path.js";
import { readTextFile } from "../base/files/text-file.js";
import { UNUSED_CLAUDE_KEYS } from "./claude-keys.js";
import { readClaudeServers } from "./claude-servers.js";
import type { Configuration, ConfigurationOptions } from "./configuration.js";
import type { SourceFile } from "./layer.js";

const MAX_FILE_BYTES = 2 ** 20;
const CLAUDE_FILES = ["settings.json", "settings.local.json"];
const CLAUDE_KEYS = ["permissions", "hooks", ...UNUSED_CLAUDE_KEYS];

type Place = readonly [kind: SourceFile["kind"], path: string];

/** The settings, with what the user should be told about them. Never fails. */
export async function loadConfiguration(options: ConfigurationOptions): Promise<Configuration> {
  const files = readSourceFiles(options);
  const present = files.filter(hasSettings);
  const missing = files.filter((file) => !hasSettings(file) && (file.kind === "profile" || file.kind === "project"));
  const absent = missing.map(({ path }) => ({ path, state: "missing" as const }));
  const unread = unreadFiles(options);
  if (present.length === 0) return { settings: {}, notices: [], unused: unread, files: absent };

  const { mergeLayers } = await import("./merge-layers.js");
  const merged = await mergeLayers(present, options);
  return { ...merged, unused: [...merged.unused, ...unread], files: [...merged.files, ...absent] };
}

/** A sentence for each file of another program that a user might expect us to read. */
function unreadFiles({ locator, project }: ConfigurationOptions): string[] {
  const servers = "Add its MCP servers with `indusagi mcp add`.";
  const known = [
    [pathUnder(locator.home, ".codex/config.toml"), servers],
    [pathUnder(project, ".cursor/mcp.json"), servers],
    [pathUnder(project, ".vscode/mcp.json"), servers],
    [pathUnder(project, ".github/copilot-instructions.md"), "An @ before its path in AGENTS.md imports it."],
  ] as const;
  return known.filter(([path]) => existsSync(path)).map(([path, advice]) => `${path} is not read. ${advice}`);
}

/** Many of Claude Code's files hold nothing that concerns us, and those needn't be parsed. */
function hasSettings({ kind, text }: SourceFile): boolean {
  if (!text.ok) return !text.error.missing;
  return !kind.startsWith("claude") || CLAUDE_KEYS.some((key) => text.value.includes(key));
}

function readSourceFiles({ locator, cwd, project }: ConfigurationOptions): SourceFile[] {
  const places: Place[] = [
    ["profile", locator.settingsPath()],
    ["claude-user", pathUnder(locator.home, ".claude/settings.json")],
    ["project", locator.projectSettingsPath(cwd)],
    ...[...new Set([cwd, project])].flatMap((folder) =>
      CLAUDE_FILES.map((name): Place => ["claude-project", pathUnder(folder, `.claude/${name}`)]),
    ),
    ["own-servers", locator.serversPath()],
    ["servers", pathUnder(cwd, ".mcp.json")],
    ["servers", pathUnder(project, ".mcp.json")],
  ];
  // In the home folder, the project's file is the profile's, perhaps through a link.
  const real = places.map(([, path]) => realPath(path) ?? path);
  const distinct = places.filter((_place, index) => real.indexOf(real[index] ?? "") === index);
  const files = distinct.map(([kind, path]) => ({ kind, path, text: readTextFile(path, MAX_FILE_BYTES) }));
  // The first server to have an id keeps it, so the user's come before the project's.
  return [
    ...files.filter(({ kind }) => kind !== "servers"),
    ...readClaudeServers(pathUnder(locator.home, ".claude.json"), project),
    ...files.filter(({ kind }) => kind === "servers"),
  ];
}
