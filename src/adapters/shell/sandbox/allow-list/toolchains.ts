import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Environment } from "../../../../ports/io.js";
import { tryOr } from "../../../base/files/file-failures.js";
import { realPath } from "../../../base/files/real-path.js";

interface Kind {
  /** The paths by which an installation is known. */
  readonly marks: readonly string[];
  /** What it needs besides the usual parts. None holds a login or a service's data. */
  readonly parts: readonly string[];
  /** Through this, its programs find it when the home folder is another. */
  readonly variable?: string;
}

export interface Toolchain {
  readonly paths: readonly string[];
  readonly env: Environment;
}

const USUAL_PARTS = ["bin", "sbin", "lib", "lib64", "libexec", "include"];

const KINDS: Readonly<Record<string, Kind>> = {
  node: { marks: ["bin/node", "include/node"], parts: [] },
  yarn: { marks: ["bin/yarn.js", "lib/cli.js"], parts: ["package.json", "preinstall.js"] },
  volta: { marks: ["tools/image"], parts: ["tools", "layout.v3", "layout.v4"], variable: "VOLTA_HOME" },
  virtualenv: { marks: ["pyvenv.cfg"], parts: ["pyvenv.cfg", "share"] },
  conda: {
    marks: ["conda-meta"],
    parts: ["conda-meta", "condabin", "share", "ssl", "x86_64-conda-linux-gnu", "aarch64-conda-linux-gnu"],
  },
  "pyenv and rbenv": {
    marks: ["shims", "versions"],
    parts: ["shims", "versions", "version", "plugins", "pyenv.d", "rbenv.d"],
  },
  asdf: { marks: ["shims", "installs"], parts: ["shims", "installs", "plugins"], variable: "ASDF_DATA_DIR" },
  go: { marks: ["bin/go", "pkg/tool"], parts: ["api", "go.env", "misc", "pkg", "src", "VERSION"] },
  java: { marks: ["bin/java", "release"], parts: ["conf", "jmods", "jre", "release"] },
  maven: { marks: ["bin/m2.conf"], parts: ["boot", "conf/logging"] },
  dotnet: { marks: ["dotnet", "host/fxr"], parts: ["dotnet", "host", "packs", "sdk", "sdk-manifests", "shared"] },
  homebrew: { marks: ["Cellar"], parts: ["Cellar", "opt", "share", "etc/ca-certificates", "etc/openssl@3/cert.pem"] },
};

/** A folder with one of these is somebody's program or project, and no toolchain. */
const PROJECT_MARKS = ["package.json", "pyproject.toml", "Gemfile", "go.mod", ".env", ".git"];

/** The installation of a known kind that a real folder of programs belongs to, or is. */
export function knownToolchain(programs: string): Toolchain | undefined {
  for (const prefix of [dirname(programs), programs]) {
    const kind = Object.values(KINDS).find(({ marks }) => marks.every((mark) => existsSync(join(prefix, mark))));
    if (!kind) continue;
    const paths = [...USUAL_PARTS, ...kind.parts].map((part) => join(prefix, part));
    return { paths, env: kind.variable ? { [kind.variable]: prefix } : {} };
  }
  return undefined;
}

/** What the programs in any other `bin` folder are likely to need. `~/.local/share` is where programs keep their data. */
export function plainToolchain(programs: string): string[] {
  const prefix = dirname(programs);
  if (basename(programs) !== "bin") return [];
  const parts = basename(prefix) === ".local" ? USUAL_PARTS : [...USUAL_PARTS, "share"];
  return parts.map((part) => join(prefix, part));
}

export function isProject(folder: string): boolean {
  return PROJECT_MARKS.some((mark) => existsSync(join(folder, mark)));
}

/** Cargo's programs only pass a command on to those of rustup, which lie elsewhere. */
export function rustToolchain(programs: string, env: Environment): Toolchain | undefined {
  if (!existsSync(join(programs, "rustup"))) return undefined;
  const usual = [dirname(dirname(programs)), env.HOME ?? "/"].map((home) => join(home, ".rustup"));
  const home = env.RUSTUP_HOME ?? usual.find((path) => existsSync(path));
  if (home === undefined) return undefined;
  const parts = ["toolchains", "settings.toml", "update-hashes"];
  return { paths: parts.map((part) => join(home, part)), env: { RUSTUP_HOME: home } };
}

/** The links in a folder of programs, with the real paths that they lead to. */
export function linkedPrograms(programs: string): { link: string; target: string }[] {
  const entries = tryOr([], () => readdirSync(programs, { withFileTypes: true }));
  return entries.flatMap((entry) => {
    const link = join(programs, entry.name);
    const target = entry.isSymbolicLink() && realPath(link);
    return target ? { link, target } : [];
  });
}
