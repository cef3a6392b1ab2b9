import type { FileSystem } from "../../ports/files.js";
import type { PermissionRules } from "../../ports/permission.js";
import type { SandboxPolicy } from "../../ports/shell.js";
import { isInside } from "../paths.js";
import { zoneOf } from "./boundary.js";
import { type RuleBook, type RulePlace, ruleBookOf } from "./rule-book.js";
import { realPathsOf, ruledPaths } from "./ruled-paths.js";

interface RulesConfig extends RulePlace {
  readonly files: FileSystem;
  readonly rules?: PermissionRules;
  readonly copyOf?: string;
}

const UNCONFINED: SandboxPolicy = { writable: [], readable: [], hidden: [], network: true };

/** The user's rules as they apply to one agent's folder and its files. */
export class AgentRules {
  readonly book: RuleBook;
  /** Whether any rule denies or asks. */
  readonly areLimiting: boolean;
  readonly #files: FileSystem;
  readonly #places: readonly RulePlace[];

  constructor({ files, rules = {}, folder, project, home, copyOf }: RulesConfig) {
    const original =
      copyOf === undefined ? [] : { folder: copyOf + folder.slice(project.length), project: copyOf, home };
    this.#files = files;
    this.#places = [{ folder, project, home }, original].flat();
    this.book = ruleBookOf(rules, this.#places);
    this.areLimiting = this.book.deny.length + this.book.ask.length > 0;
  }

  alsoAllowing(allow: readonly string[]): RuleBook {
    return { ...this.book, allow: [...this.book.allow, ...ruleBookOf({ allow }, this.#places).allow] };
  }

  /** A rule may name a link, so a file is also given as it is seen through the fixed part of each rule. */
  async aliasesOf(written: string, real: string): Promise<string[]> {
    const fixedParts = [...this.book.deny, ...this.book.ask].flatMap(({ kind, pattern }) =>
      (kind === "read" || kind === "write") && pattern ? pattern.replace(/\/[^/]*[*?].*$/s, "") || [] : [],
    );
    const roots = [...new Set(fixedParts)];
    const targets = await realPathsOf(this.#files, roots);
    return [
      written,
      ...targets.flatMap((target, at) => (isInside(real, target) ? roots[at] + real.slice(target.length) : [])),
    ];
  }

  /** Limits for a command or a search that hide what may not be read, and protect what may not be written. */
  async narrowed(given: SandboxPolicy | undefined): Promise<SandboxPolicy | undefined> {
    if (!this.areLimiting) return given;
    const { deny, ask } = this.book;
    const limits = given ?? UNCONFINED;
    const [hidden, locked] = await Promise.all([
      ruledPaths(this.#files, [...deny, ...ask], "read"),
      ruledPaths(this.#files, deny, "write"),
    ]);
    const isShown = (path: string) => !hidden.some((root) => isInside(path, root));
    return {
      ...limits,
      hidden: [...limits.hidden, ...hidden],
      readable: [...limits.readable, ...locked.filter((path) => zoneOf(path, limits) === "writable")].filter(isShown),
      writable: limits.writable.filter(isShown),
    };
  }
}
