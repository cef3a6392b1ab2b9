// Package managers' configuration names a registry, which installs need to know. So it is hidden only for a credential.
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { pathUnder } from "../../adapters/base/files/path-under.js";
import type { Machine } from "../../domain/permissions/credential-stores.js";

const MAX_BYTES = 2 ** 20;

/** A setting whose value is written out, and isn't taken from a variable. */
const SECRET_SETTING =
  /(?:auth|ident|token|passw(?:or)?d|passphrase|secret|key|credentials)["']?[ \t]*[=:][ \t]*["']?(?!true\b|false\b)[^\s$"']/i;
const URL_WITH_LOGIN = /:\/\/(?:[^\s/:@]*:[^\s$/@][^\s/@]*|[^\s$/:@]{16,})@/;
/** Bundler keeps a login under its host's name, and NuGet in XML. */
const OTHER_LOGIN = /^BUNDLE_\w+__\w+: *"?[^\s"/:]+:[^\s"/]|<packageSourceCredentials>|<apikeys>/im;

/** The user's package-manager configuration files that hold a credential. */
export function packageConfigWithCredentials(machine: Machine): string[] {
  // Maven's settings can hold a secret under any name.
  return [pathUnder(machine.home, ".m2/settings.xml"), ...configFiles(machine).filter(holdsCredential)];
}

function configFiles({ home, folder, platform, env }: Machine): string[] {
  const folderOf = (named: string | undefined, usual: string) =>
    named ? resolve(folder, named) : pathUnder(home, usual);
  const config = folderOf(env.XDG_CONFIG_HOME, ".config");
  const inHome = [".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml", ".pip/pip.conf", ".condarc", ".gemrc"];
  const inConfig = ["pip/pip.conf", "uv/uv.toml", "pnpm/rc", "go/env", ".bunfig.toml", "NuGet/NuGet.Config"];
  const onMacos = ["Application Support/pip/pip.conf", "Application Support/go/env", "Preferences/pnpm/rc"];
  const named = [env.NPM_CONFIG_USERCONFIG, env.npm_config_userconfig, env.PIP_CONFIG_FILE, env.UV_CONFIG_FILE];
  return [
    ...inHome.map((file) => pathUnder(home, file)),
    ...inConfig.map((file) => pathUnder(config, file)),
    ...(platform === "darwin" ? onMacos.map((file) => pathUnder(home, `Library/${file}`)) : []),
    ...named.flatMap((file) => (file ? resolve(folder, file) : [])),
    pathUnder(folderOf(env.GRADLE_USER_HOME, ".gradle"), "gradle.properties"),
    pathUnder(folderOf(env.CARGO_HOME, ".cargo"), "config.toml"),
    pathUnder(home, ".bundle/config"),
    pathUnder(home, ".nuget/NuGet/NuGet.Config"),
  ];
}

function holdsCredential(path: string): boolean {
  try {
    // Most of these files don't exist, and an exception costs more than a look.
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile() || stats.size > MAX_BYTES) return false;
    const text = readFileSync(path, "utf8");
    return [SECRET_SETTING, URL_WITH_LOGIN, OTHER_LOGIN].some((pattern) => pattern.test(text));
  } catch {
    return false;
  }
}
