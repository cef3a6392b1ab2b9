import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { isInside } from "../../../domain/paths.js";
import { tryOr } from "../../base/files/file-failures.js";
import { accessAt, type PathAccess, type Rule } from "./rules.js";

const DEVICES = ["null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts"].map((name) => `/dev/${name}`);
const RANK: Record<PathAccess, number> = { none: 0, read: 1, write: 2 };

/** The devices that every command can write, and the folder of its FIFOs. */
export function streamsWith(scratch: string | undefined): string[] {
  return [...DEVICES.filter(existsSync), ...(scratch ? [scratch] : [])];
}

export function holdsThroughout(rules: readonly Rule[], path: string, access: PathAccess): boolean {
  const isStricter = (rule: Rule) => RANK[rule.access] < RANK[access] && isInside(rule.path, path);
  return RANK[accessAt(rules, path)] >= RANK[access] && !rules.some(isStricter);
}

/** The largest trees in which `access` holds throughout. Landlock only adds rights, so it needs them named. */
export function grantsOf(rules: readonly Rule[], access: PathAccess, viewRoot = ""): string[] {
  const cover = (path: string): string[] => {
    if (holdsThroughout(rules, path, access)) return [path];
    return RANK[accessAt(rules, path)] < RANK[access] ? [] : entriesOf(path, viewRoot).flatMap(cover);
  };
  return [...new Set(["/", ...rules.map(({ path }) => path)].flatMap(cover))];
}

/** A folder's entries without links, since a link's grant would go to its target. */
function entriesOf(folder: string, viewRoot: string): string[] {
  return tryOr([], () => {
    const entries = readdirSync(viewRoot + folder, { withFileTypes: true });
    // A name that isn't UTF-8 can't be passed on as an argument.
    const usable = entries.filter((entry) => !entry.isSymbolicLink() && !entry.name.includes("\ufffd"));
    return usable.map(({ name }) => join(folder, name));
  });
}
