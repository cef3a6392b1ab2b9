import { existsSync, statSync } from "node:fs";
import { isInside } from "../../../domain/paths.js";
import { type Backend, ROOT_CAPABILITIES, type SandboxSpec } from "./backend.js";
import { accessAt, foldersToPin, layered, type Rule, ruleAbove, rulesFor } from "./rules.js";

export function bubblewrap(program: string, canBlockNetwork: boolean): Backend {
  return {
    name: "bubblewrap",
    canBlockNetwork,
    protectsGit: true,
    prefix: (spec) => [program, ...isolation(spec), ...mounts(spec.rules), "--"],
    canCreateIn: (rules, folder) => accessAt(rules, folder) === "write",
  };
}

/**
 * No `--die-with-parent`, which would end background children as the command exits, and no `--new-session`, since
 * there is no terminal. The namespace's first process thus stays in the group that the supervisor ends.
 */
function isolation({ network, folder }: SandboxSpec): string[] {
  const kept = process.getuid?.() === 0 ? ROOT_CAPABILITIES : [];
  return [
    ...["--unshare-pid", "--cap-drop", "ALL", "--chdir", folder],
    ...kept.flatMap((name) => ["--cap-add", `CAP_${name.toUpperCase()}`]),
    ...(network ? [] : ["--unshare-net"]),
  ];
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

function bind({ path, access }: Rule): string[] {
  if (access === "none") return ["--ro-bind", "/dev/null", path];
  if (access === "read") return ["--ro-bind", path, path];
  return [isInside(path, "/dev") ? "--dev-bind" : "--bind", path, path];
}

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}
