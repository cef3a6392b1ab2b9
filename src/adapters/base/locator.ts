import { homedir } from "node:os";
import { basename, resolve } from "node:path";
import { withHome } from "../../domain/paths.js";
import type { Environment } from "../../ports/io.js";
import { pathUnder } from "./files/path-under.js";

export const BRAND = Object.freeze({
  appName: "indusagi",
  binName: "indusagi",
  profileDirName: ".indusagi",
  envPrefix: "INDUSAGI_",
});

/** `envName("api key")` is `INDUSAGI_API_KEY`. */
export function envName(suffix: string): string {
  return (
    BRAND.envPrefix +
    suffix
      .trim()
      .replace(/[\s-]+/g, "_")
      .toUpperCase()
  );
}

/** The one source of the paths at which we keep things. It does no I/O. */
export class Locator {
  readonly home: string;
  readonly #profile: string;

  constructor(env: Environment = process.env) {
    this.home = resolve(env.HOME || homedir());
    this.#profile = resolve(
      withHome(env[envName("home")] ?? "", this.home) || pathUnder(this.home, BRAND.profileDirName),
    );
  }

  profileDir(): string {
    return this.#profile;
  }

  settingsPath(): string {
    return pathUnder(this.#profile, "settings.json");
  }

  /** The MCP servers that `indusagi mcp add` stored. */
  serversPath(): string {
    return pathUnder(this.#profile, "mcp.json");
  }

  authStorePath(): string {
    return pathUnder(this.#profile, "auth.json");
  }

  /** What providers' refusals have taught. */
  learnedCompatPath(): string {
    return pathUnder(this.#profile, "endpoints.json");
  }

  /** The model that was last chosen with `/model`. */
  rememberedModelPath(): string {
    return pathUnder(this.#profile, "model.json");
  }

  sessionsDir(): string {
    return pathUnder(this.#profile, "sessions");
  }

  logsDir(): string {
    return pathUnder(this.#profile, "logs");
  }

  upgradeMarkerPath(): string {
    return pathUnder(this.#profile, "upgrades.json");
  }

  /** Command output that was too long for the model. Sandboxed commands can read it. */
  spillDir(): string {
    return pathUnder(this.#profile, "spill");
  }

  /** Where a project's trust, allow list, snapshots, teams and prompt history live. Takes a real path. */
  projectStateDir(project: string): string {
    return pathUnder(this.#profile, `projects/${folderKey(project)}`);
  }

  projectSettingsPath(folder: string): string {
    return pathUnder(folder, `${BRAND.profileDirName}/settings.json`);
  }

  /** The root of the `agent` command's conversations. */
  agentDir(): string {
    return pathUnder(this.home, ".agent");
  }

  agentSessionPath(folder: string): string {
    return pathUnder(this.agentDir(), `projects/${folderKey(folder)}/sessions/cli-session.json`);
  }
}

/** The folder's name and a 64-bit FNV-1a hash of its path. Loading `node:crypto` for this would slow every start. */
function folderKey(folder: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(folder)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  const name = [...basename(folder)].slice(0, 40).join("") || "root";
  return `${name}-${hash.toString(16).padStart(16, "0")}`;
}
