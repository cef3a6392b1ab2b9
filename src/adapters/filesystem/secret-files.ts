// Synchronous, because a look at the disk then takes microseconds, and one is taken around every command.
import { type Dirent, readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { decodeForReading } from "../../domain/files/encoding.js";
import { isEnvFile } from "../../domain/secrets/env-file.js";
import type { SecretFile, SecretFiles } from "../../ports/secrets.js";

const MAX_FILE_BYTES = 2 ** 20;
/** A tree is listed breadth first, and a large one over several looks. */
const LISTINGS_PER_LOOK = 200;
const MAX_FOLDERS = 5000;
/** The folders and files that are checked for changes in turn. Those that a command names are always checked. */
const CHECKS_PER_LOOK = 8;
const MAX_NAMED_PATHS = 8;
/** Reads change nothing, so a burst of them shares one look. */
const READ_INTERVAL_MS = 200;
/** File times are coarse, so a second change this soon after the first may leave the time as it was. */
const TIME_GRAIN_MS = 20;
const NOT_THE_USERS = /^(?:\.git|node_modules|\.?venv|\.env|site-packages|__pycache__|vendor|target|\.cache|Library)$/;
const KEY_FILE = /\.(?:pem|key|p8)$|(?:^|\/)id_[a-z0-9]+$/;
const CHANGE_OF_FOLDER = /(?:\b(?:cd|pushd)|\s(?:-C|--prefix|--cwd|--dir))\s+(?:"([^"]+)"|'([^']+)'|([^\s;&|)]+))/g;

/** Finds `.env` files, and notices new and changed ones, at a small and fixed cost for each look. */
export class NodeSecretFiles implements SecretFiles {
  /** What each folder and file was like when it was last read. */
  readonly #stamps = new Map<string, string>();
  /** The folders and files to check, the longest unchecked first. */
  readonly #watched = new Set<string>();
  readonly #unlisted = new Set<string>();
  #lastLook = { folder: "", at: 0 };

  constructor(private readonly home: string) {}

  near(folder: string, command?: string): SecretFile[] {
    const isRecent = folder === this.#lastLook.folder && Date.now() - this.#lastLook.at < READ_INTERVAL_MS;
    if (command === undefined && isRecent) return [];
    this.#lastLook = { folder, at: Date.now() };

    const found: SecretFile[] = [];
    const { folders, files } = this.#namedIn(command ?? "", folder);
    const ownFiles = folders.map((path) => join(path, ".env"));
    for (const path of new Set([...folders, ...ownFiles, ...files, ...this.#nextInTurn()])) this.#check(path, found);
    let listings = 0;
    // Listing a folder adds its subfolders, which this loop then reaches.
    for (const path of this.#unlisted) {
      if (listings++ === LISTINGS_PER_LOOK) break;
      this.#check(path, found);
    }
    return found;
  }

  at(paths: readonly string[]): SecretFile[] {
    const found: SecretFile[] = [];
    for (const path of paths) this.#check(path, found);
    return found;
  }

  #namedIn(command: string, folder: string): { folders: string[]; files: string[] } {
    const from = (base: string, path: string) =>
      resolve(
        base,
        path.replace(/^(?:~|\$HOME)(?=\/)/, () => this.home),
      );
    const folders = [folder];
    for (const [, double, single, bare = ""] of [...command.matchAll(CHANGE_OF_FOLDER)].slice(0, MAX_NAMED_PATHS)) {
      folders.push(from(folders.at(-1) ?? folder, double ?? single ?? bare));
    }
    const words = new Set(command.split(/[\s"'`=<>;&|(),]+/));
    const names = [...words].filter((word) => isEnvFile(word) || KEY_FILE.test(word)).slice(0, MAX_NAMED_PATHS);
    return { folders, files: folders.flatMap((base) => names.map((name) => from(base, name))) };
  }

  #nextInTurn(): string[] {
    const paths: string[] = [];
    for (const path of this.#watched) if (paths.push(path) === CHECKS_PER_LOOK) break;
    for (const path of paths) this.#watched.delete(path);
    return paths;
  }

  #check(path: string, found: SecretFile[]): void {
    this.#unlisted.delete(path);
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats) return void this.#stamps.delete(path);
      this.#watched.add(path);
      if (!this.#hasChanged(path, stats)) return;
      if (stats.isDirectory()) {
        for (const entry of readdirSync(path, { withFileTypes: true })) this.#noteEntry(path, entry, found);
      } else if (stats.isFile() && stats.size <= MAX_FILE_BYTES) {
        found.push({ path, text: decodeForReading(readFileSync(path)) });
      }
    } catch {
      // What can't be read here can't be read by a tool either.
    }
  }

  #hasChanged(path: string, { ino, size, ctimeMs }: Stats): boolean {
    const stamp = `${ino} ${size} ${ctimeMs}`;
    if (this.#stamps.get(path) === stamp) return false;
    this.#stamps.set(path, Date.now() - ctimeMs < TIME_GRAIN_MS ? "" : stamp);
    return true;
  }

  #noteEntry(folder: string, entry: Dirent, found: SecretFile[]): void {
    if (!entry.isDirectory()) {
      if (isEnvFile(entry.name)) this.#check(join(folder, entry.name), found);
      return;
    }
    const path = join(folder, entry.name);
    const hasRoom = this.#stamps.size + this.#unlisted.size < MAX_FOLDERS;
    if (hasRoom && !this.#stamps.has(path) && !NOT_THE_USERS.test(entry.name)) {
      this.#unlisted.add(path);
    }
  }
}
