import { foldersDown } from "../../../domain/paths.js";
import type { Backend } from "./backend.js";
import { accessAt, foldersToPin, layered, type PathAccess, type Rule, ruleAbove, rulesFor } from "./rules.js";

const PREAMBLE = [
  "(version 1)",
  "(allow default)",
  // Each of these has another process, outside the sandbox, do the work.
  "(deny appleevent-send lsopen job-creation)",
  "(deny file-write*)",
  '(allow file-write* (regex #"^/dev/(null|zero|tty|ptmx|ttys[0-9]+|fd/[0-9]+|dtracehelper)$"))',
];

const CLAUSES: Record<PathAccess, readonly string[]> = {
  none: ["deny file-read* file-write*", "deny network-outbound"],
  read: ["allow file-read*", "deny file-write*", "allow network-outbound"],
  write: ["allow file-read* file-write*", "allow network-outbound"],
};

export function seatbelt(program: string): Backend {
  return {
    name: "sandbox-exec",
    canBlockNetwork: true,
    protectsGit: true,
    hasOwnNetwork: false,
    gaps: [],
    launch({ rules, network, scratch }, spawn) {
      const withPipes = layered([...rules, ...rulesFor(scratch ? [scratch] : [], "write", "default")]);
      return { launcher: spawn([program, "-p", seatbeltProfile(withPipes, network !== false)]) };
    },
    canCreateIn: (rules, folder) => accessAt(rules, folder) === "write",
  };
}

/** The last clause that matches decides, so layered rules go in as they are. A path's "network" is its Unix sockets. */
export function seatbeltProfile(rules: readonly Rule[], network: boolean): string {
  const pinned = [...foldersToPin(rules), ...rules.filter(({ access }) => access === "write").map(({ path }) => path)];
  return [
    ...PREAMBLE,
    ...rules.flatMap(({ path, access }) => CLAUSES[access].map((clause) => `(${clause} (subpath ${quoted(path)}))`)),
    ...hiddenParents(rules).map((path) => `(allow file-read-metadata (literal ${quoted(path)}))`),
    ...pinned.map((path) => `(deny file-write-unlink (literal ${quoted(path)}))`),
    ...(network ? [] : ["(deny network*)"]),
  ].join("\n");
}

/** Resolving a path inside a hidden folder looks at each folder on the way. */
function hiddenParents(rules: readonly Rule[]): string[] {
  const parents = rules.flatMap(({ path, access }) => {
    const above = ruleAbove(rules, path);
    return access !== "none" && above?.access === "none" ? foldersDown(above.path, path).slice(0, -1) : [];
  });
  return [...new Set(parents)];
}

function quoted(path: string): string {
  return `"${path.replace(/["\\]/g, "\\$&")}"`;
}
