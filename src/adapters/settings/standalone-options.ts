import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { join } from "node:path";
import { foldersDown, isInside } from "../../domain/paths.js";
import type { Locator } from "../filesystem/locator.js";
import type { ConfigurationOptions } from "./configuration.js";

/** What the `indusagi` command would pass to `loadConfiguration`, for a caller that has only a folder. */
export async function standaloneOptions(locator: Locator, folder: string): Promise<ConfigurationOptions> {
  const cwd = await realpath(folder).catch(() => folder);
  const project = foldersDown("/", cwd).findLast((above) => existsSync(join(above, ".git"))) ?? cwd;
  const providerOf = (modelId: string) => /^([^/]+)\//.exec(modelId)?.[1];
  return {
    locator,
    cwd,
    project,
    providerOf,
    baseProvider: ({ defaultModel = "" }) => providerOf(defaultModel) ?? "anthropic",
    defaultMode: isInside(locator.home, project) ? "ask" : "workspace",
  };
}
