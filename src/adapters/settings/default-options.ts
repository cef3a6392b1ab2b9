import { realpathSync } from "node:fs";
import { isInside } from "../../domain/paths.js";
import type { Settings } from "../../ports/settings.js";
import { projectOf } from "../base/files/project.js";
import type { Locator } from "../base/locator.js";
import { findCard, knownCards } from "../models/lookup.js";
import { providerTable } from "../models/providers.js";
import type { ConfigurationOptions } from "./configuration.js";

/** How a folder's settings are loaded when no flag or environment says otherwise. */
export function defaultOptions(locator: Locator, folder: string): ConfigurationOptions {
  const cwd = realOrGiven(folder);
  const project = projectOf(cwd);
  return {
    locator,
    cwd,
    project,
    providerOf,
    baseProvider: (profile) => providerOf(profile.defaultModel ?? "", profile) ?? "anthropic",
    defaultMode: isInside(realOrGiven(locator.home), project) ? "ask" : "workspace",
  };
}

function providerOf(modelId: string, { providers }: Settings): string | undefined {
  const ids = providerTable(providers).map(({ id }) => id);
  const card = findCard(modelId, knownCards(providers), ids);
  return card.ok ? card.value.provider : undefined;
}

function realOrGiven(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}
