import { foldersDown, isInside } from "../../../domain/paths.js";

export type PathAccess = "none" | "read" | "write";

/** Holds for a real path and all below it, until a deeper rule. What no rule covers can be read. */
export interface Rule {
  readonly path: string;
  readonly access: PathAccess;
  /** A guard is a protection that a backend may go without, if it could only give it by breaking everyday work. */
  readonly origin: "asked" | "default" | "guard";
  /** A file to show in place of a hidden one, on a backend that can. */
  readonly standIn?: string;
  /** A folder to mount in place of the real one, on a backend that has `hasOwnTemp`. */
  readonly backing?: string;
  /** Set if the path is itself a link, to this. The rule then shows the link, and not what it leads to. */
  readonly linkTo?: string;
}

/** These sockets tell programs who the users are. */
export const IDENTITY_SOCKETS = /\/(nscd|sss|userdb)\//;

export function rulesFor(paths: readonly string[], access: PathAccess, origin: Rule["origin"]): Rule[] {
  return paths.map((path) => ({ path, access, origin }));
}

/** Parents before their children. Of two rules for one path, the later stays. */
export function layered(rules: readonly Rule[]): Rule[] {
  const byPath = new Map(rules.map((rule) => [rule.path, rule]));
  return [...byPath.values()].sort((a, b) => a.path.length - b.path.length);
}

/** The deepest rule that covers a path. This and the functions below take layered rules. */
export function ruleAt(rules: readonly Rule[], path: string): Rule | undefined {
  return rules.findLast((rule) => isInside(path, rule.path));
}

export function accessAt(rules: readonly Rule[], path: string): PathAccess {
  return ruleAt(rules, path)?.access ?? "read";
}

/** Whether the rules show only what they name. */
export function isAllowList(rules: readonly Rule[]): boolean {
  return accessAt(rules, "/") === "none";
}

export function ruleAbove(rules: readonly Rule[], path: string): Rule | undefined {
  return rules.findLast((rule) => rule.path !== path && isInside(path, rule.path));
}

/** Writable folders on the way to a rule's path. Renaming one would move that path out from under its rule. */
export function foldersToPin(rules: readonly Rule[]): string[] {
  const folders = rules.flatMap(({ path }) => {
    const above = ruleAbove(rules, path);
    return above?.access === "write" ? foldersDown(above.path, path).slice(1, -1) : [];
  });
  return [...new Set(folders)];
}
