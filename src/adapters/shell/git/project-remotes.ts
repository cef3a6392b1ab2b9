import { join } from "node:path";
import { isInside } from "../../../domain/paths.js";
import { realPath } from "../../base/files/real-path.js";
import { type ConfigEntry, parseConfig } from "./config-file.js";
import { type DiskEntry, MISSING, readEntry, textOf } from "./disk-entry.js";
import { GitWalk } from "./git-walk.js";
import { type SshTarget, sshTargetOf } from "./ssh-request.js";

export type Setting = Pick<ConfigEntry, "key" | "value">;

/** The remotes and submodules that a project has at the moment when this is made. */
export class ProjectRemotes {
  readonly #settings: Setting[] = [];

  constructor(project: string) {
    const walk = new GitWalk({
      visit: ({ path, role, isRemote }) => {
        const entry = isRemote ? MISSING : readEntry(path);
        if (role === "config") this.#add(entry);
        return entry;
      },
      nestedIn: (_gitFolder, checkout) => {
        const listed = this.#add(readEntry(join(checkout, ".gitmodules")));
        const paths = valuesOf(listed, /^submodule\..+\.path$/);
        // A path that leads out of the project would bring in the remotes of another.
        return paths.filter((path) => isInside(realPath(join(checkout, path)) ?? "", checkout));
      },
      read: (path) => readEntry(path),
      dependOn() {},
      mayEnter: () => true,
    });
    walk.projects([project]);
  }

  /** Those that git reaches by ssh, once it has rewritten their URLs by the project's settings and the user's. */
  sshTargets(userSettings: readonly Setting[]): SshTarget[] {
    const settings = this.#settings;
    const remotes = valuesOf(settings, /^remote\..+\.url$/);
    const submodules = valuesOf(settings, /^submodule\..+\.url$/).flatMap((url) =>
      /^\.\.?\//.test(url) ? remotes.map((remote) => relativeTo(remote, url)) : url,
    );
    const rules = [...userSettings, ...settings];
    return [...remotes, ...submodules].flatMap((url) => sshTargetOf(rewritten(url, rules)) ?? []);
  }

  #add(file: DiskEntry): Setting[] {
    const settings = parseConfig(textOf(file)) ?? [];
    for (const setting of settings) this.#settings.push(setting);
    return settings;
  }
}

function valuesOf(settings: readonly Setting[], keys: RegExp): string[] {
  return settings.flatMap(({ key, value }) => (keys.test(key) && value) || []);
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
