import { foldersDown } from "../../../domain/paths.js";
import type { Backend, SandboxSpec } from "./backend.js";
import { accessAt, foldersToPin, isAllowList, type PathAccess, type Rule, ruleAbove } from "./rules.js";
import { BASE_CLAUSES, DEVICE_CLAUSES, NAME_LOOKUP_CLAUSES, TLS_CLAUSE } from "./seatbelt-base.js";

const FILE_CLAUSES: Record<PathAccess, readonly string[]> = {
  none: ["deny file-read* file-write*"],
  read: ["allow file-read*", "deny file-write*"],
  write: ["allow file-read* file-write*"],
};

/** An IPv6 socket bound to 127.0.0.1 doesn't match "localhost", so servers may use any address. */
const SERVER_CLAUSE = '(allow network-bind network-inbound (local ip "*:*"))';

/** macOS's sandbox. Only the text of its profile is tested: it has never been run on a Mac. */
export function seatbelt(program: string): Backend {
  return {
    name: "sandbox-exec",
    canBlockNetwork: true,
    canIsolate: true,
    protectsGit: true,
    hasOwnNetwork: false,
    gaps: ["daemons that outlive the agent"],
    launch: (spec, spawn) => ({ launcher: spawn([program, "-p", seatbeltProfile(spec)]) }),
    canCreateIn: (rules, folder) => accessAt(rules, folder) === "write",
  };
}

/** The last clause that matches decides, so layered rules go in as they are. */
export function seatbeltProfile(spec: SandboxSpec): string {
  return [...BASE_CLAUSES, ...fileClauses(spec), ...networkClauses(spec)].join("\n");
}

function fileClauses({ rules, scratch }: SandboxSpec): string[] {
  const pinned = [...foldersToPin(rules), ...rules.filter(({ access }) => access === "write").map(({ path }) => path)];
  return [
    ...rules.flatMap(({ path, access }) => FILE_CLAUSES[access].map((clause) => `(${clause} ${below(path)})`)),
    ...(isAllowList(rules) ? DEVICE_CLAUSES : []),
    ...(scratch ? [`(allow file-read* file-write* ${below(scratch)})`] : []),
    ...hiddenParents(rules).map((path) => `(allow file-read-metadata (literal ${quoted(path)}))`),
    ...pinned.map((path) => `(deny file-write-unlink (literal ${quoted(path)}))`),
  ];
}

/** Seatbelt can't tell a command's own server from the user's, so a closed network and an allow-list have neither. */
function networkClauses({ rules, network, closedPorts, openPorts = [] }: SandboxSpec): string[] {
  if (!network) return [];
  const always = [SERVER_CLAUSE, TLS_CLAUSE, ...rules.flatMap(socketClauses)];
  if (network === true) return [...always, ...NAME_LOOKUP_CLAUSES, '(allow network-outbound (remote ip "*:*"))'];
  const ports = isAllowList(rules) ? openPorts : ["*"];
  return [
    ...always,
    ...ports.map((port) => `(allow network-outbound (remote ip "localhost:${port}"))`),
    ...closedPorts.map((port) => `(deny network-outbound (remote ip "localhost:${port}"))`),
  ];
}

/** Unix sockets are open only where commands can make them, or where the user asked. Docker Desktop's are in neither. */
function socketClauses({ path, access, origin }: Rule): string[] {
  const isOpen = access === "write" || (access === "read" && origin === "asked");
  return [
    `(${access === "write" ? "allow" : "deny"} network-bind network-inbound (local unix-socket ${below(path)}))`,
    `(${isOpen ? "allow" : "deny"} network-outbound (remote unix-socket ${below(path)}))`,
  ];
}

/** Resolving a path inside a hidden folder looks at each folder on the way. */
function hiddenParents(rules: readonly Rule[]): string[] {
  const parents = rules.flatMap(({ path, access }) => {
    const above = ruleAbove(rules, path);
    return access !== "none" && above?.access === "none" ? foldersDown(above.path, path).slice(0, -1) : [];
  });
  return [...new Set(parents)];
}

function below(path: string): string {
  return `(subpath ${quoted(path)})`;
}

function quoted(path: string): string {
  return `"${path.replace(/["\\]/g, "\\$&")}"`;
}
