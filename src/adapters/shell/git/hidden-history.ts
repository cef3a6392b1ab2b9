import { join, relative } from "node:path";
import { isInside, withHome } from "../../../domain/paths.js";
import { shellQuoted } from "../../../domain/text/shell-quote.js";
import type { Environment } from "../../../ports/io.js";
import type { SandboxPolicy } from "../../../ports/shell.js";
import { configHome } from "../../base/files/config-home.js";
import { writeInPlace } from "../../base/files/private-files.js";
import type { SandboxHost } from "../sandbox/backend.js";
import { textOf } from "../tool-config/own-files.js";

/**
 * A hidden file's past versions are still among git's objects. This marks it as binary, so that `git log -p`, `git show`
 * and `git grep` don't print them. It returns what to add to the sandbox's environment.
 */
export function hideFromDiffs(policy: SandboxPolicy, host: SandboxHost, scratch: string): Environment {
  const roots = [...policy.writable, ...policy.readable];
  const hidden = roots.flatMap((root) =>
    policy.hidden.flatMap((path) => (path !== root && isInside(path, root) ? relative(root, path) : [])),
  );
  if (hidden.length === 0) return {};
  const patterns = hidden.map((path) => `/${path.replace(/[*?[\\]/g, "\\$&")}`).flatMap((path) => [path, `${path}/**`]);
  const lines = patterns.map((pattern) => `${JSON.stringify(pattern)} -diff\n`);
  const file = join(scratch, "git-attributes");
  writeInPlace(file, `${policy.isolated ? "" : userAttributes(host)}\n${lines.join("")}`);
  const settings = [host.env.GIT_CONFIG_PARAMETERS, shellQuoted(`core.attributesFile=${file}`)];
  return { GIT_CONFIG_PARAMETERS: settings.filter(Boolean).join(" ") };
}

/** Git reads only one global file of attributes, so ours must hold the user's. */
function userAttributes({ env, home }: SandboxHost): string {
  const folder = join(configHome(env, home), "git");
  const configs = env.GIT_CONFIG_GLOBAL ? [env.GIT_CONFIG_GLOBAL] : [join(folder, "config"), join(home, ".gitconfig")];
  const settings = configs.map((path) => textOf(path) ?? "").join("\n");
  const named = [...settings.matchAll(/^\s*attributesfile\s*=\s*"?([^"\n]*[^"\s])/gim)].at(-1)?.[1];
  return textOf(named ? withHome(named, home) : join(folder, "attributes")) ?? "";
}
