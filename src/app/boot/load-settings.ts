import { resolve } from "node:path";
import { projectOf } from "../../adapters/base/files/project.js";
import { realPath } from "../../adapters/base/files/real-path.js";
import type { Locator } from "../../adapters/base/locator.js";
import type { ConfigurationOptions } from "../../adapters/settings/configuration.js";
import { loadConfiguration } from "../../adapters/settings/load-configuration.js";
import { isInside } from "../../domain/paths.js";
import type { Settings } from "../../ports/settings.js";
import { costsNoMore, FALLBACK_MODEL_ID } from "./model-choice.js";

export const DEFAULT_SETTINGS: Settings = Object.freeze({ tools: Object.freeze({ collection: "coding" }) });

/** The defaults, then the profile's file, then as much of the project's as is trusted. Never fails. */
export async function loadSettings(locator: Locator, cwd: string): Promise<Settings> {
  const { settings } = await loadConfiguration(defaultOptions(locator, resolve(cwd)));
  return { ...settings, tools: { ...DEFAULT_SETTINGS.tools, ...settings.tools } };
}

/** How a folder's settings are loaded when no flag or environment says otherwise. */
export function defaultOptions(locator: Locator, folder: string): ConfigurationOptions {
  const cwd = realPath(folder) ?? folder;
  const project = projectOf(cwd);
  return {
    locator,
    cwd,
    project,
    isModestModel: (modelId, profile) => costsNoMore(modelId, FALLBACK_MODEL_ID, profile),
    defaultMode: isInside(realPath(locator.home) ?? locator.home, project) ? "ask" : "workspace",
  };
}
