import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { isInside } from "../../../domain/paths.js";
import { tryOr } from "../../base/files/file-failures.js";
import { type Backend, ROOT_CAPABILITIES } from "./backend.js";
import {
  accessAt,
  foldersToPin,
  isAllowList,
  layered,
  type PathAccess,
  type Rule,
  ruleAbove,
  rulesFor,
} from "./rules.js";

/** Where bubblewrap reports the id of the sandbox's first process. */
const INFO_FD = 4;
/** Each stand-in costs a mount. Git fails at the first that it tracks, so more would add nothing. */
const MAX_STAND_INS = 200;
/** Bubblewrap's own root is an empty folder. */
const ROOT_MOUNT: Record<PathAccess, readonly string[]> = {
  none: [],
  read: ["--ro-bind", "/", "/"],
  write: ["--bind", "/", "/"],
};

export function bubblewrap(program: string, canBlockNetwork: boolean): Backend {
  return {
    name: "bubblewrap",
    canBlockNetwork,
    hasOwnNetwork: canBlockNetwork,
    hasOwnTemp: true,
    canIsolate: canBlockNetwork,
    protectsGit: true,
    gaps: canBlockNetwork ? [] : ["connections that bypass the proxy"],
    launch({ rules, network, view }, spawn) {
      const ownNetwork = canBlockNetwork && network !== true ? ["--unshare-net"] : [];
      const namespaces = [...isolation(), ...ownNetwork, ...(isAllowList(rules) ? ["--unshare-ipc"] : [])];
      const launcher = spawn([program, ...namespaces, ...mounts(rules, view?.root ?? ""), "--"], 1);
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

/** `viewRoot` leads from this process to the files that the rules speak of. */
function mounts(all: readonly Rule[], viewRoot: string): string[] {
  const present = all.filter(({ path }) => existsSync(viewRoot + path));
  const changesAccess = ({ path, access }: Rule) => access !== (ruleAbove(present, path)?.access ?? "read");
  const needed = present.filter((rule) => rule.path !== "/" && (rule.access === "write" || changesAccess(rule)));
  // A mount point can't be renamed or removed.
  const rules = layered([...rulesFor(foldersToPin(present), "write", "guard"), ...needed]);
  const emptied = rules
    .filter(({ path, access }) => access === "none" && isFolder(viewRoot + path))
    .map(({ path }) => path);
  return [
    ...ROOT_MOUNT[accessAt(present, "/")],
    ...["--dev", "/dev", "--proc", "/proc"],
    ...rules.flatMap((rule) => (emptied.includes(rule.path) ? emptyFolder(rule.path, rules, viewRoot) : bind(rule))),
    // Last, since the mount points of deeper rules are made inside them.
    ...[...emptied, ...(isAllowList(present) ? ["/"] : [])].flatMap((path) => ["--remount-ro", path]),
  ];
}

/**
 * Git would take the files of an emptied folder for deleted, and commit that. So in a project the folder can't be
 * entered, which git passes over. Root can enter any folder, and finds devices in the files' places, which git refuses.
 */
function emptyFolder(path: string, rules: readonly Rule[], viewRoot: string): string[] {
  const isInProject = rules.some(
    (rule) => rule.origin === "asked" && rule.access === "write" && isInside(path, rule.path),
  );
  const holdsRules = rules.some((rule) => rule.path !== path && isInside(rule.path, path));
  if (!isInProject || holdsRules) return ["--tmpfs", path];
  if (process.getuid?.() !== 0) return ["--perms", "0444", "--tmpfs", path];
  const entries = tryOr([], () => readdirSync(viewRoot + path, { recursive: true, encoding: "utf8" })).slice(
    0,
    MAX_STAND_INS,
  );
  const files = entries.map((entry) => join(path, entry)).filter((entry) => !isFolder(viewRoot + entry));
  return ["--tmpfs", path, ...files.flatMap((file) => ["--ro-bind", "/dev/null", file])];
}

function bind({ path, access, standIn, backing, linkTo }: Rule): string[] {
  if (linkTo !== undefined) return ["--symlink", linkTo, path];
  if (access === "none") return ["--ro-bind", standIn ?? "/dev/null", path];
  if (access === "read") return ["--ro-bind", path, path];
  return [isInside(path, "/dev") ? "--dev-bind" : "--bind", backing ?? path, path];
}

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}
