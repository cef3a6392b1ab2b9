import { join } from "node:path";
import { configHome } from "../../base/files/config-home.js";
import { operandsOf } from "../arguments.js";
import type { Ecosystem, Places } from "../ecosystem.js";
import { filesUnder } from "../project-files.js";
import { under, urlsAt, urlsIn } from "../urls.js";

const DISCOVERY = "?go-get=1";
const MAX_SAMPLES = 16;

/** Where Go asks for a module that no proxy serves. */
function discoveryUrl(path: string): string[] {
  const module = /^[a-z\d-]+(?:\.[a-z\d-]+)+\/[\w./~-]+/.exec(path)?.[0];
  return module ? [`https://${module}${DISCOVERY}`] : [];
}

/** Reads `GOPROXY`, then `GOSUMDB`, which is a name with an optional key and an optional URL. */
function proxiesAndChecksums(text: string): string[] {
  const [proxies = "", checksums = ""] = text.split("\n");
  const database = checksums.split(" ")[1] ?? checksums.split("+")[0] ?? "";
  const places = [...proxies.split(/[,|]/), database].filter((place) => /[.:]/.test(place));
  return places.flatMap((place) => urlsIn(place.includes("://") ? place : `https://${place}`));
}

/** The archives that Go is downloading now. A proxy may redirect only some, such as the large ones. */
function pendingArchives({ env, home, sandboxCaches }: Places): string[] {
  const usual = env.GOMODCACHE || join(env.GOPATH?.split(":")[0] || join(home, "go"), "pkg/mod");
  return [usual, join(sandboxCaches, "go/pkg/mod")]
    .flatMap((cache) => filesUnder(join(cache, "cache/download")))
    .flatMap((path) => /^(.+\.zip)\d*\.tmp$/.exec(path)?.[1] ?? [])
    .slice(0, MAX_SAMPLES);
}

export const go: Ecosystem = {
  programs: /^go$/,
  variables: /^GO(?:PROXY|SUMDB)$/,
  questions: [{ program: "go", args: ["env", "GOPROXY", "GOSUMDB"], read: proxiesAndChecksums }],
  configured: ({ env, home }, read) =>
    urlsAt(/^GO(?:PROXY|SUMDB)=.*/gm)(read(env.GOENV || join(configHome(env, home), "go/env"))),
  projectFiles: [[/\/go\.(?:mod|work)$/, (text) => (text.match(/(?<!\S)\S+(?= v\d)/g) ?? []).flatMap(discoveryUrl)]],
  named: (args) => operandsOf(args, /^(?:get|install|download)$/).flatMap(discoveryUrl),
  async downloads(registry, lookup, { places }) {
    if (registry.endsWith(DISCOVERY)) return urlsAt(/<meta[^>]+go-import[^>]+/g)(await lookup.text(registry));
    const found = pendingArchives(places).map((path) => lookup.redirects(under(registry, path)));
    return (await Promise.all(found)).flat();
  },
};
