import { join } from "node:path";
import type { Environment } from "../../../ports/io.js";

/** The folder in which the user's other programs keep their settings. */
export function configHome(env: Environment, home: string): string {
  return env.XDG_CONFIG_HOME || join(home, ".config");
}
