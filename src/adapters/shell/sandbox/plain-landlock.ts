import { existsSync, readFileSync } from "node:fs";
import { fail, ok } from "../../../domain/result.js";
import type { Result } from "../../../ports/result.js";
import { findProgram } from "../../base/process/find-program.js";
import { type Argv, type Backend, ROOT_CAPABILITIES } from "./backend.js";
import { grantsOf, holdsThroughout, streamsWith } from "./landlock-grants.js";
import type { Rule } from "./rules.js";

/** SYS_MODULE, SYS_RAWIO, SYS_PTRACE, SYS_ADMIN and PERFMON. Root in a container usually has none of them. */
const DANGEROUS_CAPABILITIES = [16n, 17n, 19n, 21n, 38n];

/** Landlock alone, for a system on which our own launcher can't run. */
export async function plainLandlock(): Promise<Result<Backend>> {
  const addon = await import("@deepseek-ai/node-addon-system/landlock-run").catch(() => undefined);
  if (!addon) return fail("the optional package @deepseek-ai/node-addon-system is not installed");
  const launcher = withoutCapabilities([addon.launcherPath()]);
  if (!launcher) return fail("as root it needs setpriv, from util-linux");
  return ok({
    name: "landlock",
    canBlockNetwork: false,
    canIsolate: false,
    protectsGit: false,
    hasOwnNetwork: false,
    gaps: [
      "connections that bypass the proxy",
      "changing modes and times outside",
      "signalling your other processes",
      "reaching Unix sockets such as Docker's",
      "daemons that outlive the agent",
    ],
    launch({ rules, scratch, view }, spawn) {
      const kept = enforceable(rules, view?.root);
      const streams = streamsWith(scratch);
      const grants = {
        readOnly: grantsOf(kept, "read", view?.root),
        readWrite: [...grantsOf(kept, "write", view?.root), ...streams],
      };
      return { launcher: spawn([...launcher, ...addon.grantArgs(grants), "--"]) };
    },
    canCreateIn: (rules, folder) => holdsThroughout(enforceable(rules), folder, "write"),
  });
}

/** Landlock leaves root its capabilities, some of which read the environment of any process. */
function withoutCapabilities(launcher: Argv): Argv | undefined {
  const held = readFileSync("/proc/self/status", "utf8").match(/^CapEff:\s*(\w+)/m)?.[1] ?? "0";
  if (!DANGEROUS_CAPABILITIES.some((bit) => (BigInt(`0x${held}`) >> bit) & 1n)) return launcher;
  const setpriv = findProgram("setpriv", { PATH: "/usr/bin:/bin:/run/current-system/sw/bin" });
  const kept = ROOT_CAPABILITIES.map((name) => `,+${name}`).join("");
  return setpriv ? [setpriv, `--bounding-set=-all${kept}`, "--inh-caps=-all", ...launcher] : undefined;
}

/**
 * Landlock only adds rights, so a folder with a stricter rule inside is granted entry by entry, and nothing new can be
 * made directly in it. That price is not paid for guards, nor for paths that don't exist.
 */
function enforceable(rules: readonly Rule[], viewRoot = ""): Rule[] {
  return rules.filter(({ path, origin }) => origin !== "guard" && existsSync(viewRoot + path));
}
