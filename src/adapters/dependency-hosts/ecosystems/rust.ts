import { join } from "node:path";
import { parseObject } from "../../../domain/json.js";
import { optionUrls } from "../arguments.js";
import type { Ecosystem } from "../ecosystem.js";
import { under, urlsAt } from "../urls.js";

const sources = urlsAt(/\b(?:index|registry|git)[ \t]*=[ \t]*["'][^"']+/g);

/** A crate that any mirror has, to see where downloads are redirected. The keys are Cargo's markers. */
const SAMPLE: Readonly<Record<string, string>> = {
  crate: "itoa",
  version: "1.0.0",
  prefix: "it/oa",
  lowerprefix: "it/oa",
};

export const rust: Ecosystem = {
  programs: /^cargo$/,
  variables: /^CARGO_REGISTRIES_\w+_INDEX$/,
  questions: [{ program: "cargo", args: ["search", "itoa"], env: { CARGO_HOME: "{scratch}" } }],
  configured: ({ env, home }, read) =>
    ["config.toml", "config"].flatMap((name) => sources(read(join(env.CARGO_HOME || join(home, ".cargo"), name)))),
  projectFiles: [
    [/\/(?:Cargo\.toml|\.cargo\/config(?:\.toml)?)$/, sources],
    // A `registry+` source is only a name: Cargo's default one is not where it fetches from.
    [/\/Cargo\.lock$/, urlsAt(/^source = "(?:git|sparse)\+[^"]+/gm)],
  ],
  named: (args) => optionUrls(args, /^--(?:git|index)$/),
  async downloads(registry, lookup) {
    const { dl } = parseObject(await lookup.text(under(registry, "config.json"))) ?? {};
    if (typeof dl !== "string") return [];
    const template = dl.includes("{") ? dl : under(dl, "{crate}/{version}/download");
    return lookup.redirects(template.replace(/\{([\w-]+)\}/g, (_, marker: string) => SAMPLE[marker] ?? "0"));
  },
};
