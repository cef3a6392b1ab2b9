import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { BRAND } from "../../adapters/base/locator.js";
import type { WorkspaceConfig } from "../../domain/agent/options.js";
import { isInside } from "../../domain/paths.js";
import { credentialStores } from "../../domain/permissions/boundary.js";
import type { Environment } from "../../ports/io.js";
import type { Settings } from "../../ports/settings.js";
import type { Paths } from "../container/tokens.js";

/** Variables that name a file of credentials. */
const CREDENTIAL_FILES = [
  "GOOGLE_APPLICATION_CREDENTIALS",
  "AWS_SHARED_CREDENTIALS_FILE",
  "AWS_WEB_IDENTITY_TOKEN_FILE",
];

/** An agent's rules on this machine. */
export function workspaceConfigOf(
  { locator, folder, project, spillDir }: Paths,
  settings: Settings,
  env: Environment,
): WorkspaceConfig {
  const { sandbox = {}, hooks, retry, compaction } = settings;
  const { mode, ...rules } = settings.permissions ?? {};
  const { home } = locator;
  const hidden = new Set([
    locator.profileDir(),
    join(home, BRAND.profileDirName),
    locator.agentDir(),
    ...credentialStores(home),
    ...CREDENTIAL_FILES.flatMap((name) => (env[name] ? resolve(folder, env[name]) : [])),
    ...[join(home, ".npmrc")].filter(holdsNpmToken),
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

/** Without a token, the file only names a registry, which installs need to know. */
function holdsNpmToken(path: string): boolean {
  try {
    return /_(auth|authToken|password)\s*=\s*[^\s$]/.test(readFileSync(path, "utf8"));
  } catch {
    return false;
  }
}
