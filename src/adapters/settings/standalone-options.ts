import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { join } from "node:path";
import { foldersDown, isInside } from "../../domain/paths.js";
import type { Settings } from "../../ports/settings.js";
import type { Locator } from "../filesystem/locator.js";
import { findCard, knownCards } from "../models/lookup.js";
import { providerTable } from "../models/providers.js";
import type { ConfigurationOptions } from "./configuration.js";

/** What the `indusagi` command would pass to `loadConfiguration`, for a caller that has only a folder. */
export async function standaloneOptions(locator: Locator, folder: string): Promise<ConfigurationOptions> {
  const cwd = await realpath(folder).catch(() => folder);
  const project = foldersDown("/", cwd).findLast((above) => existsSync(join(above, ".git"))) ?? cwd;
  return {
    locator,
    cwd,
    project,
    providerOf,
    baseProvider: (profile) => providerOf(profile.defaultModel ?? "", profile) ?? "anthropic",
    defaultMode: isInside(locator.home, project) ? "ask" : "workspace",
  };
}

function providerOf(modelId: string, { providers }: Settings): string | undefined {
  const ids = providerTable(providers).map(({ id }) => id);
  const card = findCard(modelId, knownCards(providers), ids);
  return card.ok ? card.value.provider : undefined;
}
