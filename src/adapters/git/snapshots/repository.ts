import {
  createWriteStream,
  existsSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  utimesSync,
} from "node:fs";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { createDeflate, deflateSync, inflateSync } from "node:zlib";
import { isInside } from "../../../domain/paths.js";
import { SMALL_FILE_BYTES } from "../../../domain/undo/coverage.js";
import type { Environment } from "../../../ports/io.js";
import { ifPresent, tryOr } from "../../base/files/file-failures.js";
import { makePrivateFolderSync, PRIVATE_FILE, writeInPlace } from "../../base/files/private-files.js";
import { realPath, realPaths } from "../../base/files/real-path.js";
import type { ProcessSupervisor } from "../../base/process/supervisor.js";
import { statOf, textOrEmpty, uniqueName, writeStoreFile } from "./disk.js";
import { type ObjectType, objectHeader, objectId } from "./object-ids.js";
import { ProcessRunner, type RunOptions } from "./process-runner.js";

export interface StoreOptions {
  /** The project's real path. Absent on a queue worker, which has only copies. */
  readonly project?: string | undefined;
  readonly stateDir: string;
  /** Where all projects keep a frozen copy between teams. By default, in `stateDir`. */
  readonly spareDir?: string;
  readonly env: Environment;
  readonly supervisor: ProcessSupervisor;
  /** Absolute paths that are never captured or copied. */
  readonly exclude: readonly string[];
  /** For an isolated agent, the only folders into which the project's links and git pointers are followed. */
  readonly reach?: readonly string[] | undefined;
}

/** Whether a path that the project chose may be read on its behalf. A missing one leads nowhere, and so may. */
export function isInReach(path: string, { reach }: Pick<StoreOptions, "reach">): boolean {
  const real = reach && realPath(path);
  return !real || realPaths(reach).some((folder) => isInside(real, folder));
}

/** The real paths that are never captured. A project may itself lie in one, as a task's copy lies in the profile. */
export function excludedFrom(project: string, { stateDir, exclude }: StoreOptions): string[] {
  const real = [stateDir, ...exclude].map((path) => ifPresent(() => realpathSync(path)) ?? path);
  return real.filter((path) => !isInside(project, path));
}

const VERSION = 1;
const BATCH_BYTES = 2 ** 25;
const CONFIG = `[core]
repositoryformatversion = 0
bare = true
compression = 1
protectNTFS = false
sharedRepository = 0600
[fastimport]
unpackLimit = 0
`;

/** Outranks every `.gitattributes`, so that no conversion touches a file's bytes. */
const ATTRIBUTES = "* -text -eol -filter -ident -working-tree-encoding !diff !merge\n";

/** Creates a minimal repository, which is quicker than `git init` and has no hooks. */
export function layOutRepository(gitDir: string, config: string, write = writeInPlace): void {
  for (const folder of ["objects/info", "refs/heads", "info"]) makePrivateFolderSync(`${gitDir}/${folder}`);
  write(`${gitDir}/HEAD`, "ref: refs/heads/main\n");
  write(`${gitDir}/config`, config);
  write(`${gitDir}/info/attributes`, ATTRIBUTES);
}

/**
 * The private git directory. It has no shared index, and git never updates a ref in it, so no call takes a lock:
 * processes can't block each other, and a killed one leaves nothing in the way.
 */
export class Repository {
  readonly gitDir: string;
  readonly objects: string;
  /** The latest scans of the project, as a team and as undo see it. They are only caches. */
  readonly treeManifest: string;
  readonly undoManifest: string;
  readonly runner: ProcessRunner;

  constructor(options: StoreOptions) {
    this.gitDir = `${options.stateDir}/snapshots`;
    this.objects = `${this.gitDir}/objects`;
    this.treeManifest = `${this.gitDir}/manifest.json`;
    this.undoManifest = `${this.gitDir}/undo-manifest.json`;
    this.runner = new ProcessRunner(options.supervisor, options.env, options.project);
  }

  /** Creates it on first use. The version is written last, so a half-made one is made again. */
  open(): void {
    const version = Number(textOrEmpty(`${this.gitDir}/version`));
    refuseNewer(this.gitDir, version, VERSION);
    if (version === VERSION && existsSync(this.objects)) return;
    layOutRepository(this.gitDir, CONFIG, writeStoreFile);
    writeStoreFile(`${this.gitDir}/version`, `${VERSION}\n`);
  }

  /** Reads no configuration but ours, whichever folder it runs in. */
  git(args: readonly string[], options: RunOptions = {}): Promise<Buffer> {
    const env = {
      GIT_DIR: this.gitDir,
      GIT_CONFIG_GLOBAL: "/dev/null",
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_ATTR_NOSYSTEM: "1",
      GIT_OPTIONAL_LOCKS: "0",
      ...options.env,
    };
    return this.runner.run("git", args, { cwd: this.gitDir, ...options, env });
  }

  /** A path for something short-lived. Pruning removes any that a crash leaves. */
  scratchPath(): string {
    return `${this.gitDir}/tmp_${uniqueName()}`;
  }

  /** Lends `use` a scratch path, and removes what it made there. */
  withScratch<T>(use: (path: string) => Promise<T>): Promise<T> {
    const path = this.scratchPath();
    return use(path).finally(() => rmSync(path, { recursive: true, force: true }));
  }

  /** Stores an object without starting git. A large one is left for pruning to compress, as a delta if it can. */
  write(type: ObjectType, bytes: Uint8Array): string {
    const id = objectId(type, bytes);
    if (!this.refresh(id)) {
      const object = Buffer.concat([Buffer.from(objectHeader(type, bytes)), bytes]);
      writeStoreFile(this.loosePath(id), deflateSync(object, { level: bytes.length > SMALL_FILE_BYTES ? 0 : 1 }));
    }
    return id;
  }

  /** Like `write`, but with no copy of a large blob. `id` is that of the bytes. */
  async writeBlob(id: string, bytes: Uint8Array): Promise<void> {
    if (bytes.length <= SMALL_FILE_BYTES) return void this.write("blob", bytes);
    if (this.refresh(id)) return;
    const path = this.loosePath(id);
    makePrivateFolderSync(dirname(path));
    await this.withScratch(async (draft) => {
      const deflate = createDeflate({ level: 0, chunkSize: 2 ** 16 });
      await pipeline([objectHeader("blob", bytes), bytes], deflate, createWriteStream(draft, { mode: PRIVATE_FILE }));
      renameSync(draft, path);
    });
  }

  /** Marks a loose object as recent, which keeps it and all it holds from pruning. False if it isn't one. */
  refresh(id: string): boolean {
    const path = this.loosePath(id);
    if (!statOf(path)?.size) return false;
    utimesSync(path, new Date(), new Date());
    return true;
  }

  /** Stores many blobs, as one pack. It is written aside, so that a failure leaves nothing behind. */
  async writeBlobs(blobs: Iterable<Buffer>): Promise<void> {
    function* commands() {
      let batch: Buffer[] = [];
      let size = 0;
      for (const bytes of blobs) {
        batch.push(Buffer.from(`blob\ndata ${bytes.length}\n`), bytes);
        size += bytes.length;
        if (size < 2 ** 16) continue;
        yield Buffer.concat(batch);
        [batch, size] = [[], 0];
      }
      yield Buffer.concat(batch);
    }
    // Without this, glibc hands zlib's buffers back to the kernel after every blob.
    await this.withScratch(async (gitDir) => {
      layOutRepository(gitDir, CONFIG);
      makePrivateFolderSync(`${gitDir}/objects/pack`);
      const env = { GIT_DIR: gitDir, MALLOC_TRIM_THRESHOLD_: String(2 ** 24) };
      await this.git(["fast-import", "--quiet", "--depth=0"], { input: commands(), env });
      this.adoptPacks(`${gitDir}/objects/pack`);
    });
  }

  /** Moves a folder's packs into the store. Git takes a pack to exist once its index does, so the index goes last. */
  adoptPacks(folder: string): void {
    makePrivateFolderSync(`${this.objects}/pack`);
    const names = readdirSync(folder).sort((one, other) => +one.endsWith(".idx") - +other.endsWith(".idx"));
    for (const name of names) renameSync(`${folder}/${name}`, `${this.objects}/pack/${name}`);
  }

  /** The same commit for the same arguments, on any machine. */
  commit(tree: string, parent?: string, message = "snapshot"): string {
    const person = "indusagi <indusagi@localhost> 0 +0000";
    const lines = [`tree ${tree}`, ...(parent ? [`parent ${parent}`] : []), `author ${person}`, `committer ${person}`];
    return this.write("commit", Buffer.from(`${lines.join("\n")}\n\n${message}\n`));
  }

  async readBlobs(ids: Iterable<string>): Promise<Map<string, Buffer>> {
    const blobs = new Map<string, Buffer>();
    const wanted: string[] = [];
    for (const id of new Set(ids)) {
      const loose = tryOr(undefined, () => inflateSync(readFileSync(this.loosePath(id))));
      if (loose) blobs.set(id, loose.subarray(loose.indexOf(0) + 1));
      else wanted.push(id);
    }
    if (wanted.length === 0) return blobs;
    const output = await this.git(["cat-file", "--batch", "--buffer"], { input: `${wanted.join("\n")}\n` });
    let offset = 0;
    for (const id of wanted) {
      const start = output.indexOf("\n", offset) + 1;
      const [, type, size] = output.toString("latin1", offset, start - 1).split(" ");
      if (type !== "blob") throw this.missing();
      blobs.set(id, output.subarray(start, start + Number(size)));
      offset = start + Number(size) + 1;
    }
    return blobs;
  }

  /** Reads blobs a few at a time, so that memory holds only some of them. `sizes` comes from `sizesOf`. */
  async *readInBatches(sizes: ReadonlyMap<string, number>): AsyncGenerator<Map<string, Buffer>> {
    let batch: string[] = [];
    let bytes = 0;
    for (const [id, size] of sizes) {
      batch.push(id);
      bytes += size;
      if (bytes < BATCH_BYTES) continue;
      yield await this.readBlobs(batch);
      [batch, bytes] = [[], 0];
    }
    yield await this.readBlobs(batch);
  }

  async has(id: string): Promise<boolean> {
    return this.refresh(id) || (await this.sizesOf([id])).has(id);
  }

  missing(): Error {
    return new Error(`a snapshot is missing from ${this.gitDir}`);
  }

  /** The size of each of these objects that exists. For a loose one, that is its size on disk. */
  async sizesOf(ids: Iterable<string>): Promise<Map<string, number>> {
    const sizes = new Map<string, number>();
    const packed: string[] = [];
    for (const id of new Set(ids)) {
      const size = statOf(this.loosePath(id))?.size;
      if (size) sizes.set(id, size);
      else packed.push(id);
    }
    for (const [id, , size] of await this.#describe(packed)) sizes.set(id, size);
    return sizes;
  }

  /** The type of each of these objects that exists. */
  async typesOf(ids: Iterable<string>): Promise<Map<string, string>> {
    return new Map((await this.#describe([...ids])).map(([id, type]) => [id, type]));
  }

  async #describe(ids: readonly string[]): Promise<[id: string, type: string, size: number][]> {
    if (ids.length === 0) return [];
    const output = await this.git(["cat-file", "--batch-check", "--buffer"], { input: `${ids.join("\n")}\n` });
    const found = output.toString().matchAll(/^(\w+) (\w+) (\d+)$/gm);
    return Array.from(found, ([, id = "", type = "", size]) => [id, type, Number(size)]);
  }

  loosePath(id: string): string {
    return `${this.objects}/${id.slice(0, 2)}/${id.slice(2)}`;
  }
}

export function refuseNewer(folder: string, version: number, supported: number): void {
  if (version > supported) throw new Error(`${folder} was written by a newer version of indusagi; upgrade to use it`);
}
