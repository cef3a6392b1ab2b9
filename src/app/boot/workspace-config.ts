import { join } from "node:path";
import { BRAND } from "../../adapters/base/locator.js";
import type { WorkspaceConfig } from "../../domain/agent/options.js";
import { isInside } from "../../domain/paths.js";
import { credentialStores } from "../../domain/permissions/credential-stores.js";
import type { Environment } from "../../ports/io.js";
import type { Settings } from "../../ports/settings.js";
import type { Paths } from "../container/tokens.js";
import { packageConfigWithCredentials } from "./package-config.js";

/** An agent's rules on this machine. */
export function workspaceConfigOf(
  { locator, folder, project, spillDir }: Paths,
  settings: Settings,
  env: Environment,
): WorkspaceConfig {
  const { sandbox = {}, hooks, retry, compaction } = settings;
  const { mode, ...rules } = settings.permissions ?? {};
  const { home } = locator;
  const machine = { home, folder, platform: process.platform, env };
  const hidden = new Set([
    locator.profileDir(),
    join(home, BRAND.profileDirName),
    locator.agentDir(),
    ...credentialStores(machine),
    ...packageConfigWithCredentials(machine),
    ...(sandbox.hide ?? []),
  ]);
  const boundary = {
    // The profile holds our keys, and code that runs outside the sandbox, so no setting opens it to commands.
    writable: sandbox.write?.filter((path) => !isInside(path, locator.profileDir())),
    readable: [spillDir, ...(sandbox.read ?? []).filter((path) => path !== locator.profileDir())],
    hidden: [...hidden],
    network: sandbox.network ?? ("by-host" as const),
  };
  return {
    folder,
    project,
    home,
    platform: process.platform,
    boundary,
    rules,
    hosts: sandbox.hosts,
    mode,
    hooks,
    retry,
    compaction,
  };
}
