import { statSync } from "node:fs";
import { foldersDown } from "../../../../domain/paths.js";
import { accessAt, isAllowList, type PathAccess, type Rule, ruleAt } from "../rules.js";
import type { Target } from "./caller.js";
import { isInSandbox } from "./descendants.js";
import type { LaunchPlan } from "./plan.js";
import type { Refusal } from "./seccomp-filter.js";
import { TempClaims } from "./temp-claims.js";

/**
 * What a call does with a path. `look` reads modes, owners, times and the like, `change` sets them, and `replace` is
 * for a rename's end.
 */
export type Use = "look" | "read" | "write" | "change" | "create" | "remove" | "replace" | "link";

/** The errors that bubblewrap's mounts would give, on which programs already know what to do. */
const WHEN_WRITING: Record<PathAccess, Refusal> = { none: "EACCES", read: "EROFS", write: undefined };

/** Judges paths by the rules that Landlock can't express: those that take a right away inside a granted tree. */
export class FilePolicy {
  readonly isAllowList: boolean;
  readonly #rules: readonly Rule[];
  /** The hidden folders that lead to something which isn't. */
  readonly #onTheWay: ReadonlySet<string>;
  readonly #pinned: ReadonlySet<string>;
  readonly #sharedTemp: readonly string[];
  readonly #claims: TempClaims | undefined;

  constructor({ rules, pinned, tempClaims }: LaunchPlan) {
    this.#sharedTemp = tempClaims?.folders.map(asBytes) ?? [];
    this.#claims = tempClaims && new TempClaims(tempClaims.lockFile);
    this.#rules = rules.map((rule) => ({ ...rule, path: asBytes(rule.path) }));
    this.isAllowList = isAllowList(rules);
    const shown = this.#rules.filter(({ access }) => access !== "none");
    this.#onTheWay = new Set(shown.flatMap(({ path }) => foldersDown("/", path)));
    this.#pinned = new Set(pinned.map(asBytes));
  }

  refusal(use: Use, target: Target | undefined): Refusal {
    if (!target || !isOnDisk(target.path)) return undefined;
    if (this.isAllowList && target.exists && this.#isOutOfSight(target.path)) return "ENOENT";
    return this.#byRules(use, target) ?? (use === "read" || use === "look" ? undefined : this.#byClaims(target));
  }

  /** Whether the path would be missing under bubblewrap. Links such as `/proc/mounts` lead the broker to its own process. */
  #isOutOfSight(path: string): boolean {
    const pid = Number(/^\/proc\/(\d+)/.exec(path)?.[1]);
    if (pid) return pid !== process.pid && !isInSandbox(pid);
    const rule = ruleAt(this.#rules, path);
    return rule?.access === "none" && rule.origin === "default" && !this.#onTheWay.has(path);
  }

  #byClaims({ path }: Target): Refusal {
    if (!this.#claims) return undefined;
    const folder = ruleAt(this.#rules, path)?.path ?? "/";
    return this.#sharedTemp.includes(folder) && !this.#claims.claim(folder, path) ? "EBUSY" : undefined;
  }

  /** A call that must fail anyway is left to the kernel, which knows the right error. */
  #byRules(use: Use, { path, exists }: Target): Refusal {
    const access = accessAt(this.#rules, path);
    const whenWriting = WHEN_WRITING[access];
    if (!exists) return use === "create" || use === "write" || use === "replace" ? whenWriting : undefined;
    switch (use) {
      case "read":
        return access === "none" ? "EACCES" : undefined;
      case "write":
        return access === "read" && isStream(path) ? undefined : whenWriting;
      case "change":
        return whenWriting;
      case "look":
      case "create":
        return undefined;
      case "remove":
      case "replace":
        return whenWriting ?? (this.#pinned.has(path) ? "EBUSY" : undefined);
      case "link":
        // A second name would have other rules. On this error, programs copy the file instead.
        return access === "read" ? "EXDEV" : whenWriting;
    }
  }
}

function asBytes(path: string): string {
  return Buffer.from(path).toString("latin1");
}

/** False for pipes, sockets and files in memory. */
function isOnDisk(path: string): boolean {
  return path.startsWith("/") && !path.startsWith("/memfd:");
}

/** Landlock decides which devices and FIFOs can be written. */
function isStream(path: string): boolean {
  const stats = statSync(Buffer.from(path, "latin1"), { throwIfNoEntry: false });
  return stats !== undefined && (stats.isCharacterDevice() || stats.isFIFO());
}
