// Tells whether a part of a settings file that had to be dropped was meant as a limit, however it is spelled.
import type { Limit } from "../../domain/permissions/project-trust.js";

/** Keys that only limits have: our own, and those that people bring from other programs. */
const LIMIT_KEYS: Readonly<Record<Limit, readonly string[]>> = {
  cost: ["maxcost", "maxcostusd", "costlimit", "maxspend", "budget", "maxbudgetusd"],
  network: ["sandbox", "network", "networkaccess", "offline"],
  other: [
    ...["permissions", "permissionmode", "sandboxmode", "approvalmode", "approvalpolicy", "readonly"],
    ...["tools", "collection", "disallowedtools", "excludetools", "disabledtools", "disabled"],
    ...["beforetool", "pretooluse"],
  ],
};
/** Too short to be matched loosely: `model` is no misspelling of `mode`. */
const SHORT_KEYS = ["mode", "ask", "deny", "hide"];
const KEY = /(?<![\w-])([\w-]+)["']?\s*[:=]/g;
const READ_ONLY_VALUE = /["']read.?only["']/i;

/** Sections in which any mistake is a lost limit, but for the fields that only widen. */
const SECTIONS = new Map<string, { readonly limit: Limit; readonly widening: readonly string[] }>([
  ["maxCost", { limit: "cost", widening: [] }],
  ["sandbox", { limit: "network", widening: ["read", "write", "hosts", "ports", "passEnv"] }],
  ["permissions", { limit: "other", widening: ["allow"] }],
  ["tools", { limit: "other", widening: [] }],
]);

/** The limits that a text seems to set. It need not be valid JSON. */
export function limitsInText(text: string): Limit[] {
  const keys = [...new Set(Array.from(text.matchAll(KEY), ([, key = ""]) => key.toLowerCase().replace(/[-_]/g, "")))];
  const isNamed = (limit: Limit) => LIMIT_KEYS[limit].some((name) => keys.some((key) => isSpelledLike(key, name)));
  const named = (Object.keys(LIMIT_KEYS) as Limit[]).filter(isNamed);
  return keys.some((key) => SHORT_KEYS.includes(key)) || READ_ONLY_VALUE.test(text) ? [...named, "other"] : named;
}

/** The limits that go with the part of `settings` at this path. */
export function limitsAt(settings: object, path: readonly string[], isUnknownKey: boolean): Limit[] {
  const [section = "", field = ""] = path;
  const known = SECTIONS.get(section);
  if (known) return known.widening.includes(field) ? [] : [known.limit];
  // A hook that could have refused a call is a limit, and so is one whose event we can't tell.
  const isWholeHook = /^hooks?$/i.test(section) && path.length <= 3;
  if (isWholeHook) return ["sessionStart", "afterTool", "turnEnd", "notify"].includes(field) ? [] : ["other"];
  if (!isUnknownKey) return [];
  const value = path.reduce<unknown>((parent, key) => Object(parent)[key], settings);
  return limitsInText(JSON.stringify({ [path.at(-1) ?? ""]: value }));
}

/** A long name may be two edits away, and a short one only one. */
function isSpelledLike(key: string, name: string): boolean {
  return isWithinEdits(key, name, name.length > 7 ? 2 : 1);
}

/** An edit is a letter that is added, missing, wrong, or swapped with the next. */
function isWithinEdits(a: string, b: string, edits: number): boolean {
  if (a === b) return true;
  if (edits === 0 || Math.abs(a.length - b.length) > edits) return false;
  if (a[0] === b[0]) return isWithinEdits(a.slice(1), b.slice(1), edits);
  const skipping = (inA: number, inB: number) => isWithinEdits(a.slice(inA), b.slice(inB), edits - 1);
  const isSwap = a[0] === b[1] && a[1] === b[0];
  return skipping(1, 0) || skipping(0, 1) || skipping(1, 1) || (isSwap && skipping(2, 2));
}
