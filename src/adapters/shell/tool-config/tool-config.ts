import { join } from "node:path";
import type { Environment } from "../../../ports/io.js";
import { realFolder } from "../../base/files/private-files.js";
import { gradleEnvironment, mavenEnvironment } from "./java-homes.js";
import { OwnFiles, textOf } from "./own-files.js";
import { pnpmEnvironment } from "./pnpm-launcher.js";
import { type StandIn, standIns } from "./stand-ins.js";

/** Gives package managers the files that they need in a sandbox, where their own are hidden or read-only. */
export class ToolConfig {
  /** Commands can read it, and can't write it. */
  readonly folder: string | undefined;

  constructor(
    private readonly env: Environment,
    private readonly home: string,
    cacheDir: string,
  ) {
    this.folder = realFolder(join(cacheDir, "read-only"));
  }

  standIns(isHidden: (path: string) => boolean): StandIn[] {
    return this.folder ? standIns(this.env, this.home, new OwnFiles(this.folder), isHidden) : [];
  }

  /** `caches` is the sandbox's writable folder, and `folder` is where commands start. */
  environment(caches: string, folder: string, isHidden: (path: string) => boolean, temp?: string): Environment {
    if (!this.folder) return {};
    const { env, home } = this;
    const places = { env, home, temp, isHidden, writable: new OwnFiles(caches), readOnly: new OwnFiles(this.folder) };
    return {
      ...mavenEnvironment(places),
      ...gradleEnvironment(places),
      ...pnpmEnvironment(env, home, folder, places.readOnly),
      ...this.#corepackEnvironment(places.writable),
    };
  }

  /** Corepack finds the package managers that the user has, and downloads others beside them. */
  #corepackEnvironment(writable: OwnFiles): Environment {
    const { env, home } = this;
    const usual = env.COREPACK_HOME || join(env.XDG_CACHE_HOME || join(home, ".cache"), "node/corepack");
    for (const name of ["v1/npm", "v1/pnpm", "v1/yarn"])
      writable.linkEntries(join("corepack", name), join(usual, name));
    const versions = textOf(join(usual, "lastKnownGood.json"));
    if (versions) writable.write("corepack/lastKnownGood.json", versions);
    return { COREPACK_HOME: join(writable.root, "corepack") };
  }
}
