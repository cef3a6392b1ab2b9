import { existsSync, statSync } from "node:fs";
import type { Readable } from "node:stream";
import { isInside } from "../../../domain/paths.js";
import { type Backend, ROOT_CAPABILITIES } from "./backend.js";
import { accessAt, foldersToPin, layered, type Rule, ruleAbove, rulesFor } from "./rules.js";

/** Where bubblewrap reports the id of the sandbox's first process. */
const INFO_FD = 4;

export function bubblewrap(program: string, canBlockNetwork: boolean): Backend {
  return {
    name: "bubblewrap",
    canBlockNetwork,
    hasOwnNetwork: canBlockNetwork,
    protectsGit: true,
    gaps: canBlockNetwork ? [] : ["connections that bypass the proxy"],
    launch({ rules, network }, spawn) {
      const ownNetwork = canBlockNetwork && network !== true ? ["--unshare-net"] : [];
      const launcher = spawn([program, ...isolation(), ...ownNetwork, ...mounts(rules), "--"], 1);
      return { launcher, insidePid: reportedPid(launcher.child.stdio[INFO_FD] as Readable) };
    },
    canCreateIn: (rules, folder) => accessAt(rules, folder) === "write",
  };
}

/** No `--new-session`, since there is no terminal. Everything thus stays in the session that the supervisor ends. */
function isolation(): string[] {
  const kept = process.getuid?.() === 0 ? [...ROOT_CAPABILITIES, "net_bind_service"] : [];
  return [
    ...["--unshare-pid", "--die-with-parent", "--info-fd", String(INFO_FD), "--chdir", "/", "--cap-drop", "ALL"],
    ...kept.flatMap((name) => ["--cap-add", `CAP_${name.toUpperCase()}`]),
  ];
}

async function reportedPid(info: Readable): Promise<number | undefined> {
  const report = (await info.toArray().catch(() => [])).join("");
  return Number(/"child-pid": *(\d+)/.exec(report)?.[1]) || undefined;
}

function mounts(all: readonly Rule[]): string[] {
  const present = all.filter(({ path }) => existsSync(path));
  const changesAccess = ({ path, access }: Rule) => access !== (ruleAbove(present, path)?.access ?? "read");
  const needed = present.filter((rule) => rule.path !== "/" && (rule.access === "write" || changesAccess(rule)));
  // A mount point can't be renamed or removed.
  const rules = layered([...rulesFor(foldersToPin(present), "write", "guard"), ...needed]);
  const emptied = rules.filter(({ path, access }) => access === "none" && isFolder(path)).map(({ path }) => path);
  return [
    ...[accessAt(present, "/") === "write" ? "--bind" : "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
    ...rules.flatMap((rule) => (emptied.includes(rule.path) ? ["--tmpfs", rule.path] : bind(rule))),
    // Last, since the mount points of deeper rules are made inside them.
    ...emptied.flatMap((path) => ["--remount-ro", path]),
  ];
}

function bind({ path, access, standIn }: Rule): string[] {
  if (access === "none") return ["--ro-bind", standIn ?? "/dev/null", path];
  if (access === "read") return ["--ro-bind", path, path];
  return [isInside(path, "/dev") ? "--dev-bind" : "--bind", path, path];
}

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}
