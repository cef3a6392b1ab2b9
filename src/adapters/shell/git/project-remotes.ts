import { join } from "node:path";
import { type ConfigEntry, parseConfig } from "./config-file.js";
import { MISSING, readEntry, textOf } from "./disk-entry.js";
import { GitWalk } from "./git-walk.js";
import { type SshTarget, sshTargetOf } from "./ssh-request.js";

export type Setting = Pick<ConfigEntry, "key" | "value">;

/** The remotes and submodules that a project has now. The files are read at once, and parsed when needed. */
export class ProjectRemotes {
  readonly #texts: string[] = [];

  constructor(project: string) {
    const walk = new GitWalk({
      visit: ({ path, role, home, isRemote }) => {
        if (isRemote) return MISSING;
        const entry = readEntry(path);
        if (role === "config") this.#texts.push(textOf(entry));
        if (role === "project" || role === "checkout") this.#texts.push(textOf(readEntry(join(home, ".gitmodules"))));
        return entry;
      },
      read: (path) => readEntry(path),
      dependOn() {},
      mayEnter: () => true,
    });
    walk.projects([project]);
  }

  /** Those that git reaches by ssh, once it has rewritten their URLs by the project's settings and the user's. */
  sshTargets(userSettings: readonly Setting[]): SshTarget[] {
    const settings = this.#texts.flatMap((text) => parseConfig(text) ?? []);
    const valuesOf = (pattern: RegExp) => settings.flatMap(({ key, value }) => (pattern.test(key) && value) || []);
    const remotes = valuesOf(/^remote\..+\.url$/);
    const submodules = valuesOf(/^submodule\..+\.url$/).flatMap((url) =>
      /^\.\.?\//.test(url) ? remotes.map((remote) => relativeTo(remote, url)) : url,
    );
    const rules = [...userSettings, ...settings];
    return [...remotes, ...submodules].flatMap((url) => sshTargetOf(rewritten(url, rules)) ?? []);
  }
}

/** Each `../` takes one name off the remote's path. */
function relativeTo(remote: string, url: string): string {
  if (url.startsWith("./")) return relativeTo(remote, url.slice(2));
  if (url.startsWith("../")) return relativeTo(remote.replace(/\/?[^/:]+\/?$/, ""), url.slice(3));
  return remote.endsWith(":") ? remote + url : `${remote.replace(/\/$/, "")}/${url}`;
}

/** Applies the longest `url.<base>.insteadOf` that matches. */
function rewritten(url: string, settings: readonly Setting[]): string {
  const [rule] = settings
    .flatMap(({ key, value: prefix }) => {
      const base = /^url\.(.+)\.insteadof$/.exec(key)?.[1];
      return base && prefix && url.startsWith(prefix) ? { base, prefix } : [];
    })
    .sort((a, b) => b.prefix.length - a.prefix.length);
  return rule ? rule.base + url.slice(rule.prefix.length) : url;
}
