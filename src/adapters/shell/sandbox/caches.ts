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
  PNPM_HOME: "pnpm",
  YARN_GLOBAL_FOLDER: "yarn-berry",
  BUN_INSTALL_CACHE_DIR: "bun",
  PIP_CACHE_DIR: "pip",
  UV_CACHE_DIR: "uv",
  POETRY_CACHE_DIR: "poetry",
  POETRY_VIRTUALENVS_PATH: "poetry/virtualenvs",
  GOCACHE: "go-build",
  // Chromium won't start without a folder for crash reports.
  CHROME_CONFIG_HOME: "chromium",
};

/** What uv has installed for the user, in their data folder. Where it has nothing, the sandbox gets its own. */
const UV_INSTALLS = { UV_PYTHON_INSTALL_DIR: "uv/python", UV_TOOL_DIR: "uv/tools" };

/** Large downloads in the user's cache folder, which tools should go on reading there. */
const INSTALLED = {
  PLAYWRIGHT_BROWSERS_PATH: "ms-playwright",
  CYPRESS_CACHE_FOLDER: "Cypress",
  HF_HOME: "huggingface",
  TORCH_HOME: "torch",
};

export function prepareCaches(env: Environment, home: string, cacheDir: string): Caches {
  const own = realFolder(join(cacheDir, "writable"));
  const cargo = env.CARGO_HOME || join(home, ".cargo");
  const goPackages = join(env.GOPATH?.split(":")[0] || join(home, "go"), "pkg");
  const goModules = env.GOMODCACHE || join(goPackages, "mod");
  const [hasCargo, hasGo] = [existsSync(cargo), existsSync(goModules)];
  const data = env.XDG_DATA_HOME || join(home, ".local/share");
  const uvLacks = Object.entries(UV_INSTALLS).filter(([name, place]) => !existsSync(env[name] || join(data, place)));
  const redirected = {
    ...OWN,
    ...Object.fromEntries(uvLacks.map(([name, place]) => [name, join("data", place)])),
    // On Linux, Yarn 1 follows XDG_CACHE_HOME. The variable would also override a cache that a project checks in.
    ...((env.YARN_CACHE_FOLDER || process.platform === "darwin") && { YARN_CACHE_FOLDER: "yarn" }),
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
      // A hard link can't cross from the cache's mount to the project's, and uv warns when it finds that out.
      ["UV_LINK_MODE", env.UV_LINK_MODE ?? "copy"],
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
