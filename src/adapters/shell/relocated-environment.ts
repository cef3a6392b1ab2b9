import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { isInside } from "../../domain/paths.js";
import type { Environment } from "../../ports/io.js";
import type { Relocation } from "../../ports/shell.js";
import { tryOr } from "../base/files/file-failures.js";
import { realPath } from "../base/files/real-path.js";

/** Variables for the user's own folders, which are no part of a task even if the project holds them. */
const NOT_RELOCATED = /^(HOME|TMPDIR|XDG_\w+)$/;

/** Points each path in the project at its counterpart in the copy. One that the copy lacks, such as a toolchain, stays. */
export function relocatedEnvironment(env: Environment, { from, to }: Relocation): Environment {
  const moved = (path: string) => {
    const real = !path.startsWith("/") || isInside(path, from) ? path : (realPath(path) ?? path);
    const counterpart = isInside(real, from) ? join(to, relative(from, real)) : undefined;
    return counterpart && existsSync(counterpart) ? counterpart : path;
  };
  const relocated = Object.fromEntries(
    Object.entries(env).map(([name, value]) => [
      name,
      NOT_RELOCATED.test(name) ? value : value?.split(":").map(moved).join(":"),
    ]),
  );
  // A Python environment outside the project isn't copied, so PYTHONPATH overrides its editable installs.
  const python = relocated.VIRTUAL_ENV || relocated.CONDA_PREFIX;
  const sources = python ? editableSources(python).filter((path) => moved(path) !== path) : [];
  if (sources.length === 0) return relocated;
  return { ...relocated, PYTHONPATH: [relocated.PYTHONPATH, ...sources.map(moved)].filter(Boolean).join(":") };
}

/** The folders from which a Python environment imports the packages installed with `pip install -e`. */
function editableSources(environment: string): string[] {
  const sites = pathsIn(`${environment}/lib`).flatMap((lib) =>
    /python[\d.t]+$/.test(lib) ? `${lib}/site-packages` : [],
  );
  const sources = sites.flatMap(pathsIn).flatMap((file) => {
    if (file.endsWith(".pth")) return linesOf(file);
    if (!/\/__editable__[^/]*\.py$/.test(file)) return [];
    const mapping = linesOf(file).find((line) => line.startsWith("MAPPING")) ?? "";
    return Array.from(mapping.matchAll(/'\w+': '([^']+)'/g), ([, path = ""]) => dirname(path));
  });
  return [...new Set(sources)];
}

function pathsIn(folder: string): string[] {
  return tryOr([], () => readdirSync(folder).map((name) => `${folder}/${name}`));
}

/** Reading a pipe would never end. */
function linesOf(file: string): string[] {
  return tryOr([], () => (statSync(file).isFile() ? readFileSync(file, "utf8").split(/\r?\n/) : []));
}
