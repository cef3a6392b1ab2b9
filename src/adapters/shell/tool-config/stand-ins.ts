import { basename, dirname, join } from "node:path";
import type { Environment } from "../../../ports/io.js";
import { configHome } from "../../base/files/config-home.js";
import { realPath } from "../../base/files/real-path.js";
import { type OwnFiles, textOf } from "./own-files.js";
import { cleanSettings } from "./without-credentials.js";

/** A copy of a hidden configuration file without its credentials, so that the user's mirrors still apply. */
export interface StandIn {
  /** A real path. */
  readonly original: string;
  readonly copy: string;
  /** Leads the tool to the copy, on a backend that can't mount it in the original's place. */
  redirect(): Environment;
}

type Redirect = (copy: string) => Environment;

/** Yarn reads its files in the home folder whatever the variables say, and stops if it can't. This gives it the copies. */
const YARN_PRELOAD = `if (/yarn|corepack/.test(process.argv[1])) {
  const fs = require("fs");
  const copies = new Map();
  for (const name of ["npmrc", "yarnrc", "yarnrc.yml"]) {
    const original = process.env.HOME + "/." + name;
    try {
      fs.closeSync(fs.openSync(original));
    } catch ({ code }) {
      if (code !== "ENOENT") copies.set(original, __dirname + "/" + name);
    }
  }
  for (const [owner, name] of [[fs, "readFile"], [fs, "readFileSync"], [fs.promises, "readFile"]]) {
    const read = owner[name];
    owner[name] = (path, ...rest) => read(copies.get(path) ?? path, ...rest);
  }
}
`;

export function standIns(
  env: Environment,
  home: string,
  files: OwnFiles,
  isHidden: (path: string) => boolean,
): StandIn[] {
  const config = configHome(env, home);
  const poetry = env.POETRY_CONFIG_DIR || join(config, "pypoetry");
  const cargo = env.CARGO_HOME || join(home, ".cargo");
  const variable =
    (name: string): Redirect =>
    (copy) => ({ [name]: copy });
  const yarn = (): Environment => {
    const option = `--require ${JSON.stringify(files.write("yarn-preload.cjs", YARN_PRELOAD))}`;
    return { NODE_OPTIONS: `${env.NODE_OPTIONS ?? ""} ${option}`.trim() };
  };
  /** For a file with no variable of its own: a twin of its whole folder, in which all else is a link. */
  const twin =
    (name: string, folder: string, twinName: string): Redirect =>
    (copy) => {
      const twinFolder = join(files.root, twinName);
      if (dirname(copy) !== twinFolder) {
        const subfolder = basename(dirname(copy));
        files.linkEntries(join(twinName, subfolder), join(folder, subfolder));
      }
      files.linkEntries(twinName, folder);
      return { [name]: twinFolder };
    };
  const inConfig = twin("XDG_CONFIG_HOME", config, "config");
  const npm: Redirect = (copy) => ({ npm_config_userconfig: copy, NPM_CONFIG_USERCONFIG: copy, ...yarn() });

  const places: [original: string | undefined, name: string, redirect: Redirect][] = [
    [env.npm_config_userconfig || env.NPM_CONFIG_USERCONFIG || join(home, ".npmrc"), "npmrc", npm],
    [join(home, ".yarnrc"), "yarnrc", yarn],
    [join(home, ".yarnrc.yml"), "yarnrc.yml", yarn],
    [join(poetry, "auth.toml"), "poetry/auth.toml", twin("POETRY_CONFIG_DIR", poetry, "poetry")],
    [join(env.XDG_CONFIG_HOME || home, ".bunfig.toml"), "config/.bunfig.toml", inConfig],
    [join(config, "pnpm/rc"), "config/pnpm/rc", inConfig],
    [join(config, "uv/uv.toml"), "config/uv/uv.toml", inConfig],
    [env.UV_CONFIG_FILE, "uv.toml", variable("UV_CONFIG_FILE")],
    [join(home, ".pip/pip.conf"), "legacy-pip.conf", variable("PIP_CONFIG_FILE")],
    [join(config, "pip/pip.conf"), "pip.conf", variable("PIP_CONFIG_FILE")],
    [env.PIP_CONFIG_FILE, "named-pip.conf", variable("PIP_CONFIG_FILE")],
    [env.GOENV || join(config, "go/env"), "go.env", variable("GOENV")],
    [join(cargo, "config.toml"), "cargo/config.toml", twin("CARGO_HOME", cargo, "cargo")],
  ];
  return places.flatMap(([path, name, redirect]) => {
    const original = path && realPath(path);
    const text = original && isHidden(original) ? textOf(original) : undefined;
    if (!original || text === undefined) return [];
    const cleaned = cleanSettings(text);
    const copy = files.write(name, cleaned);
    return textOf(copy) === cleaned ? { original, copy, redirect: () => redirect(copy) } : [];
  });
}
