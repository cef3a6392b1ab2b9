import { existsSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../../../ports/io.js";
import { tryOr } from "../../base/files/file-failures.js";
import { realFolder } from "../../base/files/private-files.js";

export interface Caches {
  /** The sandbox's own folder, from which nothing runs outside it. */
  readonly own: string | undefined;
  /** The user's stores of downloaded source code, shared so that private and offline builds work. They need not exist. */
  readonly shared: readonly string[];
  /** Programs inside those stores. */
  readonly programs: readonly string[];
  /** Points each tool at a cache that it can write. */
  readonly env: Environment;
}

/** Caches that hold runnable programs, so the sandbox gets its own. Most other tools follow XDG_CACHE_HOME. */
const OWN = {
  XDG_CACHE_HOME: "xdg",
  npm_config_cache: "npm",
  NPM_CONFIG_CACHE: "npm",
  YARN_CACHE_FOLDER: "yarn",
  YARN_GLOBAL_FOLDER: "yarn-berry",
  BUN_INSTALL_CACHE_DIR: "bun",
  PIP_CACHE_DIR: "pip",
  UV_CACHE_DIR: "uv",
  GOCACHE: "go-build",
};

/** Large downloads in the user's cache folder, which tools should go on reading there. */
const INSTALLED = {
  PLAYWRIGHT_BROWSERS_PATH: "ms-playwright",
  CYPRESS_CACHE_FOLDER: "Cypress",
  COREPACK_HOME: "node/corepack",
  POETRY_VIRTUALENVS_PATH: "pypoetry/virtualenvs",
  HF_HOME: "huggingface",
  TORCH_HOME: "torch",
};

export function prepareCaches(env: Environment, home: string, cacheDir: string): Caches {
  const own = realFolder(join(cacheDir, "writable"));
  const cargo = env.CARGO_HOME || join(home, ".cargo");
  const goPackages = join(env.GOPATH?.split(":")[0] || join(home, "go"), "pkg");
  const goModules = env.GOMODCACHE || join(goPackages, "mod");
  const [hasCargo, hasGo] = [existsSync(cargo), existsSync(goModules)];
  const redirected = {
    ...OWN,
    ...(!hasCargo && { CARGO_HOME: "cargo" }),
    ...(!hasGo && { GOPATH: "go", GOMODCACHE: "go/pkg/mod" }),
  };
  const shared = [
    ...(hasCargo ? [join(cargo, "registry"), join(cargo, "git")] : []),
    ...(hasGo ? [goModules, join(goPackages, "sumdb")] : []),
  ];
  const installed = inFolder(env.XDG_CACHE_HOME || join(home, ".cache"), INSTALLED);
  return {
    own,
    shared,
    programs: goToolchains(goModules),
    env: Object.fromEntries([
      ...(own ? inFolder(own, redirected) : []),
      ...installed.filter(([name, path]) => !env[name] && existsSync(path)),
    ]),
  };
}

function inFolder(folder: string, places: Readonly<Record<string, string>>): [string, string][] {
  return Object.entries(places).map(([name, place]) => [name, join(folder, place)]);
}

function goToolchains(modules: string): string[] {
  return tryOr([], () => {
    const folder = realpathSync(join(modules, "golang.org"));
    const names = readdirSync(folder).filter((name) => name.startsWith("toolchain@"));
    return names.map((name) => join(folder, name));
  });
}
