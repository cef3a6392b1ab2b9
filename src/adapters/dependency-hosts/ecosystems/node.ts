import { join } from "node:path";
import { isObject, parseObject } from "../../../domain/json.js";
import { configHome } from "../../base/files/config-home.js";
import { operandsOf, optionUrls } from "../arguments.js";
import type { Ecosystem, Question } from "../ecosystem.js";
import { under, urlsAt, urlsIn } from "../urls.js";

const registries = urlsAt(/registry(?:Server)?"?[ \t]*[=: ].*/gi);
const bunRegistries = urlsAt(/^[ \t]*(?:registry|url|"?@?[\w-]+"?(?=[ \t]*=[ \t]*(?:\{|"http)))[ \t]*=.*/gm);
const FORGE = /^(?:(github|gitlab|bitbucket)[:.]|[\w-][\w.-]*\/[\w.-]+(?:#|$))/;

/** With its network off, corepack says which URL it wanted. */
const corepack = (manager: string): Question => ({
  program: "corepack",
  args: [manager, "--version"],
  env: { COREPACK_HOME: "{scratch}" },
  read: (text) => urlsAt(/can't reach \S+/g)(text).map((url) => url.replace(/\/\w+\/-\/.*/, "")),
});

/** The URLs in a dependency's version. One on a forge that npm has a short name for also yields that name. */
function sourcesOf(version: string): string[] {
  const urls = urlsIn(version);
  const forge = FORGE.exec(urls[0] ? new URL(urls[0]).hostname : version);
  return forge ? [...urls, `${forge[1] ?? "github"}:`] : urls;
}

function manifestSources(text: string): string[] {
  const versionsIn = (value: unknown): string[] =>
    isObject(value) ? Object.values(value).filter((version) => typeof version === "string") : [];
  return Object.entries(parseObject(text) ?? {})
    .filter(([field]) => /dependencies$|^overrides$|^resolutions$/i.test(field))
    .flatMap(([, value]) => versionsIn(value).flatMap(sourcesOf));
}

export const node: Ecosystem = {
  programs: /^(?:npm|npx|pnpm|pnpx|yarn|yarnpkg|bun|bunx|corepack)$/,
  variables: /^(?:p?npm_config|yarn|bun_config|corepack)_.*(?:registry|registry_server|disturl)$/i,
  questions: [
    { program: "npm", args: ["config", "list", "--long"], read: registries },
    { program: "pnpm", args: ["config", "get", "registry"], read: urlsAt(/^http\S+$/gm) },
    { program: "yarn", args: ["config", "get", "registry"], read: urlsAt(/^http\S+$/gm) },
    { program: "yarn", args: ["config", "get", "npmRegistryServer"], read: urlsAt(/^http\S+$/gm) },
    { program: "bun", args: ["info", "--cwd", "{scratch}", "npm"], files: { "package.json": "{}" } },
    corepack("yarn@1.22.22"),
    corepack("yarn@4.5.0"),
    // node-gyp fetches these headers to build an addon.
    { program: "node", args: ["--print", "process.release.headersUrl"], read: urlsIn },
  ],
  configured: ({ env, home }, read) => [
    ...[
      env.npm_config_userconfig || env.NPM_CONFIG_USERCONFIG || join(home, ".npmrc"),
      join(configHome(env, home), "pnpm/rc"),
      join(home, ".yarnrc"),
      join(home, ".yarnrc.yml"),
    ].flatMap((path) => registries(read(path))),
    ...bunRegistries(read(join(env.XDG_CONFIG_HOME || home, ".bunfig.toml"))),
  ],
  projectFiles: [
    [/\/package\.json$/, manifestSources],
    [/\/(?:package-lock|npm-shrinkwrap)\.json$/, (text) => urlsAt(/"resolved": *"[^"]+/g)(text).flatMap(sourcesOf)],
    [/\/(?:yarn\.lock|pnpm-lock\.yaml)$/, urlsAt(/^ +(?:resolved|resolution:) .*/gm)],
    [/\/bun\.lock$/, urlsIn],
    [/\/(?:\.npmrc|\.yarnrc|\.yarnrc\.yml|pnpm-workspace\.yaml)$/, registries],
    [/\/bunfig\.toml$/, bunRegistries],
  ],
  named: (args) => [
    ...optionUrls(args, /^--(?:@[\w.-]+:)?registry$/),
    ...operandsOf(args, /^(?:install|i|add)$/).flatMap(sourcesOf),
  ],
  expand(source) {
    if (!/^\w+:$/.test(source)) return [];
    // A branch is looked up with git, and a commit is fetched as an archive, which may be on another host.
    return ["main", "0".repeat(40)].map((ref) => ({ program: "npm", args: ["view", `${source}npm/cli#${ref}`] }));
  },
  async downloads(registry, lookup) {
    // A small package, since not every registry can describe a single version.
    const tarballs = urlsAt(/"tarball": *"[^"]+/g)(await lookup.text(under(registry, "ms")));
    return lookup.redirects(tarballs.at(-1) ?? "");
  },
};
