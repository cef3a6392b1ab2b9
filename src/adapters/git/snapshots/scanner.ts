import { lstatSync, type Stats } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { parentsOf } from "../../../domain/paths.js";
import { formatBytes } from "../../../domain/text/amounts.js";
import { errorCode, isAbsence, tryOr } from "../../base/files/file-failures.js";
import { contentOf, hasContent, statOf, statWithoutLinks } from "./disk.js";
import { isSafePath, isUnder, namesIn, nativePath } from "./file-names.js";
import type { IgnoreRules } from "./ignore-rules.js";
import { entryOf, isUntouched, Manifest, type ManifestEntry } from "./manifest.js";
import { objectId } from "./object-ids.js";
import type { Repository } from "./repository.js";

export interface ScanLimits {
  readonly entries: number;
  /** A larger file is left out. */
  readonly fileBytes: number;
  /** The most bytes of files that aren't stored yet. */
  readonly totalBytes: number;
  /** The timeout for git to list one repository. */
  readonly listingMs: number;
}

interface ScanRequest {
  readonly root: string;
  /** The checkout whose ignore rules apply: the root itself, or the project that it is a copy of. */
  readonly checkout: string | undefined;
  readonly previous: Manifest;
  /** Files to cover even if they are ignored. A path that ends in a slash is a folder, covered under its own rules. */
  readonly include: Iterable<string>;
  /** Relative paths to treat as ignored, whatever the rules say. */
  readonly omit: readonly string[];
  /** If given, only these paths, and what is in them, are looked at. */
  readonly only?: readonly string[];
  readonly limits: ScanLimits;
}

export interface Scan {
  /** The previous manifest itself, if nothing was touched. */
  readonly manifest: Manifest;
  readonly ignored: readonly string[];
  readonly oversized: readonly string[];
  readonly unreadable: readonly string[];
}

/** Up to this much is stored without starting git. */
const IN_PROCESS_MAX = { files: 150, bytes: 2 ** 21 };

/** Records a folder as it stands, and stores the contents that are new. */
export class Scanner {
  readonly #repository: Repository;
  readonly #rules: IgnoreRules;
  readonly #request: ScanRequest;
  readonly #ignored: Set<string>;
  /** Entries of the previous manifest that may have changed. */
  readonly #stale = new Set<string>();
  readonly #entries = new Map<string, ManifestEntry>();
  readonly #listings = new Map<string, string>();
  readonly #unread = new Map<string, Stats>();
  readonly #oversized: string[] = [];
  readonly #unreadable: string[] = [];
  readonly #isWanted: (path: string) => boolean;
  #count = 0;
  #touched = false;

  constructor(repository: Repository, rules: IgnoreRules, request: ScanRequest) {
    this.#repository = repository;
    this.#rules = rules;
    this.#request = request;
    this.#ignored = new Set(request.omit);
    const [only, above] = [new Set(request.only), new Set(request.only?.flatMap(parentsOf))];
    this.#isWanted = (path) => !request.only || above.has(path) || isUnder(path, only);
  }

  async scan(): Promise<Scan> {
    const { root, checkout, previous, include } = this.#request;
    const readAt = Date.now();
    if (!statOf(root)?.isDirectory()) throw new Error(`${root} is no longer a folder`);
    // Git lists what is ignored while we look over the files that we know.
    await Promise.all([this.#ignore("", checkout), setImmediate().then(() => this.#findStale())]);
    const included = [...include];
    for (const path of included) if (path.endsWith("/")) await this.#unignoreFolder(path.slice(0, -1));
    await this.#walkRepository("");
    for (const path of included) {
      if (this.#entries.has(path) || !isUnder(path, this.#ignored) || !isSafePath(path)) continue;
      const stats = statWithoutLinks(`${root}/${path}`);
      if (stats && hasContent(stats)) this.#add(path, stats);
    }
    await this.#store();
    const same = !this.#touched && this.#entries.size === previous.entries.size;
    return {
      manifest: same ? previous : new Manifest(readAt, this.#entries, this.#listings),
      ignored: [...this.#ignored],
      oversized: this.#oversized,
      unreadable: this.#unreadable,
    };
  }

  #findStale(): void {
    const { root, previous } = this.#request;
    for (const path of previous.entries.keys()) {
      const stats = tryOr(undefined, () => lstatSync(nativePath(`${root}/${path}`)));
      if (!stats || !previous.current(path, stats)) this.#stale.add(path);
    }
  }

  async #ignore(prefix: string, checkout: string | undefined): Promise<void> {
    const { root, limits } = this.#request;
    const limit = { ms: limits.listingMs, message: "it is too large to list quickly" };
    const folder = `${root}/${prefix}`.slice(0, -1) || "/";
    for (const path of await this.#rules.ignoredIn(folder, checkout, limit)) this.#ignored.add(prefix + path);
  }

  /** A nested repository is walked like any folder, but under its own rules. */
  async #walkRepository(prefix: string): Promise<void> {
    const { root } = this.#request;
    const nested: string[] = [];
    this.#walk(prefix, namesIn(`${root}/${prefix}`), nested);
    for (const path of nested) {
      await this.#ignore(`${path}/`, `${root}/${path}`);
      await this.#walkRepository(`${path}/`);
    }
  }

  /** Stops ignoring a folder, but for what its own rules ignore. Its neighbours stay ignored. */
  async #unignoreFolder(folder: string): Promise<void> {
    const { root } = this.#request;
    if (!isUnder(folder, this.#ignored) || !isSafePath(folder)) return;
    if (!statWithoutLinks(`${root}/${folder}`)?.isDirectory()) return;
    for (const parent of parentsOf(folder).reverse()) {
      if (!this.#ignored.delete(parent)) continue;
      for (const name of namesIn(`${root}/${parent}`)) this.#ignored.add(`${parent}/${name}`);
    }
    this.#ignored.delete(folder);
    await this.#ignore(`${folder}/`, `${root}/${folder}`);
  }

  #walk(prefix: string, names: readonly string[], nested: string[]): void {
    const { root, limits, previous } = this.#request;
    for (const name of names) {
      const path = prefix + name;
      if (this.#ignored.has(path) || !isSafePath(name) || !this.#isWanted(path)) continue;
      if (++this.#count > limits.entries) {
        throw new Error(`it holds over ${limits.entries.toLocaleString("en")} files that aren't ignored`);
      }
      const known = previous.entries.get(path);
      if (known?.blob && !this.#stale.has(path)) {
        this.#entries.set(path, known);
        continue;
      }
      const stats = this.#unlessDenied(path, () => statOf(`${root}/${path}`));
      if (stats?.isDirectory()) {
        const inside = this.#unlessDenied(path, () => this.#namesIn(path, stats));
        if (!inside) continue;
        this.#add(path, stats);
        if (inside.includes(".git") && path.isWellFormed()) nested.push(path);
        else this.#walk(`${path}/`, inside, nested);
      } else if (stats && hasContent(stats)) this.#add(path, stats);
    }
  }

  #namesIn(folder: string, stats: Stats): string[] {
    const { root, previous } = this.#request;
    const known = previous.current(folder, stats) && previous.listings.get(folder);
    const names = known ? known.split("/") : namesIn(`${root}/${folder}`);
    this.#listings.set(folder, known || names.join("/"));
    return names;
  }

  #add(path: string, stats: Stats): void {
    const { previous, limits } = this.#request;
    const known = previous.current(path, stats);
    if (known) this.#entries.set(path, known);
    else if (stats.isDirectory()) this.#record(path, stats, "");
    else if (stats.size > limits.fileBytes) this.#oversized.push(path);
    else this.#unread.set(path, stats);
  }

  #record(path: string, stats: Stats, blob: string): void {
    const old = this.#request.previous.entries.get(path);
    this.#entries.set(path, old?.blob === blob && isUntouched(old, stats) ? old : entryOf(stats, blob));
    this.#touched = true;
  }

  async #store(): Promise<void> {
    const { totalBytes } = this.#request.limits;
    let bytes = 0;
    for (const { size } of this.#unread.values()) bytes += size;
    if (bytes > totalBytes) throw new Error(`it holds over ${formatBytes(totalBytes)} that isn't ignored`);
    if (this.#unread.size > IN_PROCESS_MAX.files || bytes > IN_PROCESS_MAX.bytes)
      await this.#repository.writeBlobs(this.#newContents());
    else for (const content of this.#newContents()) this.#repository.write("blob", content);
  }

  *#newContents(): Generator<Buffer> {
    const { root, previous } = this.#request;
    for (const [path, stats] of this.#unread) {
      const content = this.#unlessDenied(path, () => contentOf(`${root}/${path}`, stats));
      if (!content) continue;
      const blob = objectId("blob", content);
      this.#record(path, stats, blob);
      if (previous.entries.get(path)?.blob !== blob) yield content;
    }
  }

  #unlessDenied<T>(path: string, read: () => T): T | undefined {
    try {
      return read();
    } catch (thrown) {
      if (["EACCES", "EPERM", "ENAMETOOLONG"].includes(errorCode(thrown) ?? "")) this.#unreadable.push(path);
      else if (!isAbsence(thrown)) throw thrown;
      return undefined;
    }
  }
}
