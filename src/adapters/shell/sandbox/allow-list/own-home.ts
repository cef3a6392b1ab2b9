import { join } from "node:path";
import { isInside } from "../../../../domain/paths.js";
import type { Environment } from "../../../../ports/io.js";
import { configHome } from "../../../base/files/config-home.js";
import { realPaths } from "../../../base/files/real-path.js";
import { parseConfig } from "../../git/config-file.js";
import { OwnFiles, textOf } from "../../tool-config/own-files.js";
import { cleanMavenSettings, cleanSettings } from "../../tool-config/without-credentials.js";
import type { SandboxHost } from "../backend.js";
import { accessAt, type Rule, ruleAt } from "../rules.js";

/** Each of these moves something out of the home folder. Where it leads out of sight, the tool gets its default back. */
const MOVED_FROM_HOME = new RegExp(
  `^(${[
    ...["XDG_\\w+", "npm_config_(cache|userconfig)", "PNPM_HOME", "COREPACK_HOME", "YARN_(CACHE|GLOBAL)_FOLDER"],
    ...["(PIP|UV|POETRY|BUN_INSTALL)_CACHE_DIR", "(PIP|UV)_CONFIG_FILE", "GO(PATH|CACHE|MODCACHE|ENV)", "CARGO_HOME"],
    ...["GRADLE_USER_HOME", "GIT_CONFIG_GLOBAL"],
  ].join("|")})$`,
  "i",
);

/** What git needs to commit as it does outside. */
const GIT_KEYS = ["user.name", "user.email", "init.defaultbranch", "safe.directory"];

/**
 * Sets up the home folder of isolated commands, and gives what to change in their environment. Package managers keep
 * their caches under it. A `HOME` that the policy lets commands write is kept as it is.
 */
export function homeEnvironment(host: SandboxHost, own: string, temp: string, rules: readonly Rule[]): Environment {
  const { env } = host;
  const [given] = realPaths([env.HOME]).filter((path) => accessAt(rules, path) === "write");
  const home = given ?? own;
  if (!given) copySettings(new OwnFiles(own), host);

  const isListed = (path = "") => ruleAt(rules, path)?.origin === "asked" && accessAt(rules, path) !== "none";
  const dropped = Object.keys(env).filter((name) => MOVED_FROM_HOME.test(name) && !isListed(env[name]));
  // Java reads neither HOME nor TMPDIR, and Maven's launcher splits its options at spaces.
  const java = [`-Duser.home=${home}`, `-Djava.io.tmpdir=${temp}`].filter((option) => !/\s/.test(option));
  const withJava = (options = "") => [options, ...java].join(" ").trim();
  return {
    ...Object.fromEntries(dropped.map((name) => [name, undefined])),
    HOME: home,
    MAVEN_OPTS: withJava(env.MAVEN_OPTS),
    GRADLE_OPTS: withJava(env.GRADLE_OPTS),
    // A hard link can't cross from the cache's mount to the project's, and uv warns when it finds that out.
    UV_LINK_MODE: env.UV_LINK_MODE ?? "copy",
  };
}

/** Copies the machine's settings without their credentials, so that its mirrors still apply. */
function copySettings(files: OwnFiles, { env, home, project }: SandboxHost): void {
  // A command could have made a file in the project a link to any other.
  const read = (path: string) => (project && isInside(path, project) ? undefined : textOf(path));
  const config = configHome(env, home);
  const inHome = (name: string) => join(home, name);
  const originals: Record<string, string[]> = {
    ".npmrc": [inHome(".npmrc"), "/usr/local/etc/npmrc", "/usr/etc/npmrc", "/etc/npmrc"],
    ".yarnrc": [inHome(".yarnrc")],
    ".yarnrc.yml": [inHome(".yarnrc.yml")],
    ".config/pip/pip.conf": [join(config, "pip/pip.conf"), inHome(".pip/pip.conf"), "/etc/pip.conf"],
    ".config/uv/uv.toml": [join(config, "uv/uv.toml"), "/etc/uv/uv.toml"],
    ".config/go/env": [join(config, "go/env")],
    ".cargo/config.toml": [join(env.CARGO_HOME || inHome(".cargo"), "config.toml")],
    ".m2/settings.xml": [inHome(".m2/settings.xml")],
  };
  for (const [name, paths] of Object.entries(originals)) {
    const text = paths.map(read).find((found) => found !== undefined);
    const clean = name.endsWith(".xml") ? cleanMavenSettings : cleanSettings;
    if (text !== undefined) files.add(name, clean(text));
  }
  const gitFiles = ["/etc/gitconfig", join(config, "git/config"), inHome(".gitconfig")];
  files.add(".gitconfig", gitFiles.map(read).map(cleanGitSettings).join(""));
}

function cleanGitSettings(settings = ""): string {
  const entries = parseConfig(settings) ?? [];
  const kept = entries.filter(({ key }) => GIT_KEYS.includes(key));
  return kept.map(({ header, text }) => `${header.text}\n${text}\n`).join("");
}
