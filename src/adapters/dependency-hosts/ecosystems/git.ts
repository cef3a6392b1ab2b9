import { join, resolve } from "node:path";
import { configHome } from "../../base/files/config-home.js";
import { operandsOf } from "../arguments.js";
import type { Ecosystem } from "../ecosystem.js";
import { textOf } from "../project-files.js";
import { under, urlsAt, urlsIn } from "../urls.js";

const remotes = urlsAt(/^[ \t]*url[ \t]*=.*/gim);
/** The targets of `insteadOf`. */
const rewrites = urlsAt(/^[ \t]*\[url "[^"]+/gm);

/** The folder with a checkout's configuration, which for a linked worktree or a submodule is elsewhere. */
function gitFolder(root: string): string {
  const own = resolve(root, /^gitdir: (.+)/.exec(textOf(join(root, ".git")))?.[1] ?? ".git");
  return resolve(own, textOf(join(own, "commondir")).trim());
}

/** Git has no registry, so none of its hosts is open to other programs. */
export const git: Ecosystem = {
  programs: /^git$/,
  questions: [],
  configured: () => [],
  projectFiles: [[/\/(?:\.gitmodules|\.git\/config)$/, remotes]],
  named: (args) => operandsOf(args, /^(?:clone|fetch|pull|ls-remote|submodule)$/).flatMap(urlsIn),
  untrusted({ env, home }, root) {
    const own = textOf(join(gitFolder(root), "config"));
    const users = [join(home, ".gitconfig"), join(configHome(env, home), "git/config")];
    return [...remotes(own), ...[own, ...users.map(textOf)].flatMap(rewrites)];
  },
  downloads: (remote, lookup) => lookup.redirects(under(remote, "info/refs?service=git-upload-pack")),
};
