import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { errorCode, tryOr } from "./file-failures.js";

const MAX_LINKS = 40;
const IF_PRESENT = { throwIfNoEntry: false } as const;

/** Where a write to `path` would land: unlike `realpath`, this follows dangling links and accepts missing parts. */
export async function realPathOf(path: string, followed = { links: 0 }): Promise<string> {
  try {
    // Many paths asked about are missing. The thread pool, or an exception, would cost several times what a look does.
    if (statSync(path, IF_PRESENT) || dirname(path) === path) return realpathSync.native(path);
  } catch (thrown) {
    if (errorCode(thrown) !== "ENOENT" || dirname(path) === path) throw thrown;
  }
  const folder = await realPathOf(dirname(path), followed);
  const candidate = join(folder, basename(path));
  const target = tryOr(undefined, () => lstatSync(candidate, IF_PRESENT) && readlinkSync(candidate));
  if (target === undefined) return candidate;
  if (++followed.links > MAX_LINKS) throw new Error("too many symbolic links encountered");
  // Not `join`, which would cancel a `..` against a link before the link is followed.
  return realPathOf(isAbsolute(target) ? target : `${folder}/${target}`, followed);
}

/** Like `realPathOf`, among the files under `root`, which an absolute link starts from too. The result lacks `root`. */
export function realPathUnder(root: string, path: string): string {
  const rest = path.split("/");
  let real = "/";
  let links = 0;
  for (let name = rest.shift(); name !== undefined; name = rest.shift()) {
    const next = join(real, name);
    const isLink = next !== "/" && lstatSync(root + next, IF_PRESENT)?.isSymbolicLink();
    const target = isLink ? readlinkSync(root + next) : undefined;
    if (target === undefined) real = next;
    else if (++links > MAX_LINKS) throw new Error("too many symbolic links encountered");
    else {
      if (isAbsolute(target)) real = "/";
      rest.unshift(...target.split("/"));
    }
  }
  return real;
}

/** The real path of something that exists, or else undefined. With `root`, it is looked up under that, and starts with it. */
export function realPath(path: string, root = ""): string | undefined {
  return tryOr(undefined, () => {
    if (root) {
      const real = root + realPathUnder(root, withoutRoot(path, root));
      return existsSync(real) ? real : undefined;
    }
    // Most paths asked about are missing, and an exception costs more than a second look.
    return existsSync(path) ? realpathSync.native(path) : undefined;
  });
}

/** The real paths of those that are absolute and exist. */
export function realPaths(paths: readonly (string | undefined)[]): string[] {
  return paths.flatMap((path) => (path?.startsWith("/") && realPath(path)) || []);
}

export function withoutRoot(path: string, root: string): string {
  return path.startsWith(`${root}/`) ? path.slice(root.length) : path;
}
