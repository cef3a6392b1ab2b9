import { readFile, stat } from "node:fs/promises";
import { basename, dirname, extname } from "node:path";
import { decodeForReading } from "../../domain/files/encoding.js";
import { regexLiteral } from "../../domain/text/regex-literal.js";
import type { Searcher, SearchQuery } from "../../ports/files.js";
import { realPath } from "../base/files/real-path.js";
import type { DiskChange } from "./client.js";
import type { ServerSpec } from "./installed-servers.js";

const MAX_WATCHED_FILES = 20_000;
const MAX_MENTIONS = 200;
const MAX_FILE_BYTES = 2 ** 20;
/** Such a file is imported by its folder's name. */
const NAMED_BY_FOLDER = /\/(index|__init__|mod)\.\w+$|\.go$/;

/** The files that one server works on. Those that git ignores are left out. */
export class SourceTree {
  #stamps: ReadonlyMap<string, string> | undefined;
  #libraryStamp: string | undefined;

  constructor(
    private readonly spec: ServerSpec,
    private readonly searcher: Searcher,
    private readonly signal: AbortSignal,
  ) {}

  /** What commands and the user have changed since the last call. Most servers leave watching to their client. */
  async changes(): Promise<DiskChange[]> {
    const paths = await this.#find(this.spec.manifests ?? [], { maxResults: MAX_WATCHED_FILES });
    const stamps = new Map(await Promise.all(paths.map(async (path) => [path, await stampOf(path)] as const)));
    const earlier = this.#stamps ?? stamps;
    this.#stamps = stamps;
    const changed = paths.filter((path) => earlier.get(path) !== stamps.get(path));
    // A list that was cut short doesn't show what is gone.
    const deleted = paths.length < MAX_WATCHED_FILES ? [...earlier.keys()].filter((path) => !stamps.has(path)) : [];
    return [
      ...changed.map((path): DiskChange => ({ path, kind: earlier.has(path) ? "changed" : "created" })),
      ...deleted.map((path): DiskChange => ({ path, kind: "deleted" })),
    ];
  }

  /** Whether a package was installed or removed since the last call. */
  async haveLibrariesChanged(): Promise<boolean> {
    const stamp = (await Promise.all((this.spec.libraries ?? []).map(stampOf))).join();
    const earlier = this.#libraryStamp ?? stamp;
    this.#libraryStamp = stamp;
    return stamp !== earlier;
  }

  /** The files that name this one's module, as an import does, the nearest first. */
  async likelyUsersOf(path: string): Promise<string[]> {
    const name = NAMED_BY_FOLDER.test(path) ? basename(dirname(path)) : basename(path, extname(path));
    const literal = regexLiteral(name);
    const contentPattern = `\\b(import|from|require|include|use|mod|package)\\b.*\\b${literal}\\b|/${literal}"$`;
    const users = await this.#find([], { contentPattern, filesOnly: true, maxResults: MAX_MENTIONS });
    return users.sort((a, b) => sharedFolders(b, path) - sharedFolders(a, path));
  }

  async #find(names: readonly string[], query: Omit<SearchQuery, "path" | "skip">): Promise<string[]> {
    const { root, extensions } = this.spec;
    const globs = [...extensions.map((extension) => `*${extension}`), ...names];
    const filePattern = globs.length > 1 ? `{${globs.join(",")}}` : globs[0];
    const skip = [`${root}/node_modules`];
    const found = await this.searcher.search({ ...query, path: root, filePattern, skip }, this.signal);
    return found.ok ? found.value.hits.map(({ path }) => path) : [];
  }
}

/** Undefined unless it is a plain file of a modest size, which no link leads to. */
export async function sourceText(path: string): Promise<string | undefined> {
  const stats = await stat(path).catch(() => undefined);
  if (!stats?.isFile() || stats.size > MAX_FILE_BYTES || realPath(path) !== path) return undefined;
  return readFile(path).then(decodeForReading, () => undefined);
}

async function stampOf(path: string): Promise<string> {
  const stats = await stat(path).catch(() => undefined);
  return `${stats?.ctimeMs}:${stats?.size}`;
}

function sharedFolders(a: string, b: string): number {
  const others = b.split("/");
  const firstDifference = a.split("/").findIndex((name, index) => name !== others[index]);
  return firstDifference === -1 ? others.length : firstDifference;
}
