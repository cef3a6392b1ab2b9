import { join } from "node:path";
import { realPath } from "../base/files/real-path.js";
import { readTextFile } from "../base/files/text-file.js";
import type { Configuration, ConfigurationOptions } from "./configuration.js";
import type { SourceFile } from "./layer.js";

const MAX_FILE_BYTES = 2 ** 20;
const CLAUDE_FILES = ["settings.json", "settings.local.json"];

type Place = readonly [kind: SourceFile["kind"], path: string];

/** The settings, with what the user should be told about them. Never fails. */
export async function loadConfiguration(options: ConfigurationOptions): Promise<Configuration> {
  const files = readSourceFiles(options);
  const present = files.filter(hasSettings);
  const missing = files.filter((file) => !hasSettings(file) && (file.kind === "profile" || file.kind === "project"));
  const absent = missing.map(({ path }) => ({ path, state: "missing" as const }));
  if (present.length === 0) return { settings: {}, notices: [], files: absent };

  const { mergeLayers } = await import("./merge-layers.js");
  const merged = await mergeLayers(present, options);
  return { ...merged, files: [...merged.files, ...absent] };
}

/** Many of Claude Code's files hold no rules, and those needn't be parsed. */
function hasSettings({ kind, text }: SourceFile): boolean {
  if (!text.ok) return !text.error.missing;
  return !kind.startsWith("claude") || text.value.includes("permissions");
}

function readSourceFiles({ locator, cwd, project }: ConfigurationOptions): SourceFile[] {
  const places: Place[] = [
    ["profile", locator.settingsPath()],
    ["claude-user", join(locator.home, ".claude", "settings.json")],
    ["project", locator.projectSettingsPath(cwd)],
    ...[...new Set([cwd, project])].flatMap((folder) =>
      CLAUDE_FILES.map((name): Place => ["claude-project", join(folder, ".claude", name)]),
    ),
    ["servers", join(cwd, ".mcp.json")],
    ["servers", join(project, ".mcp.json")],
  ];
  // In the home folder, the project's file is the profile's, perhaps through a link.
  const real = places.map(([, path]) => realPath(path) ?? path);
  const distinct = places.filter((_place, index) => real.indexOf(real[index] ?? "") === index);
  return distinct.map(([kind, path]) => ({ kind, path, text: readTextFile(path, MAX_FILE_BYTES) }));
}
