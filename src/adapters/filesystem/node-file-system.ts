import { createHash } from "node:crypto";
import { closeSync, constants, type Dirent, openSync, read as readFd, type Stats, statSync } from "node:fs";
import { mkdir, readdir, rename, rmdir, stat, unlink } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { promisify } from "node:util";
import { fail, ok } from "../../domain/result.js";
import type { EntryKind, FileContent, FileFailure, FileSystem, WriteBase } from "../../ports/files.js";
import type { Result } from "../../ports/result.js";
import {
  causeOf,
  errorCode,
  type FileResult,
  MISSING,
  NOT_A_FOLDER,
  notAFile,
  tooLarge,
  tryOr,
} from "../base/files/file-failures.js";
import { PathQueues } from "../base/files/path-queues.js";
import { realPathOf, realPathUnder } from "../base/files/real-path.js";
import { withEditLock } from "./edit-lock.js";
import { Appenders } from "./write/appenders.js";
import { writeFile } from "./write/write-file.js";

const CHUNK_BYTES = 256 * 1024;
const SPARE_BYTES = 4096;
const DIGEST = "sha256";
const readInto = promisify(readFd);
const FAILURES: Record<string, FileFailure> = { ENOENT: MISSING, ENOTDIR: NOT_A_FOLDER };

/** The real file system. Changes take turns through a queue in this process, and through a lock between processes. */
export function createFileSystem(): FileSystem {
  const queues = new PathQueues();
  const appenders = new Appenders();
  return {
    realPath: (path) => realPathOf(path).then((real) => ok(real), failed),
    kindOf: async (path) => kindAt(path),
    list: (path) => list(path).catch(failed),
    read: (path, maxBytes) => read(path, maxBytes).catch(failed),
    scan: (path, maxBytes, onChunk) => scan(path, maxBytes, onChunk).catch(failed),
    write: (path, bytes, base) =>
      realPathOf(path)
        .then((real) => write(real, bytes, base, appenders))
        .catch(failed),
    move: (from, to) => move(from, to).catch(failed),
    remove: (path) => remove(path).catch(failed),
    exclusively: (path, change) => queues.run(path, () => withEditLock(path, change)),
    within: ({ root }) => fileSystemUnder(root),
  };
}

/** The files of a view. Links are resolved here, since the system would follow an absolute one out of the view. */
function fileSystemUnder(root: string): FileSystem {
  const queues = new PathQueues();
  const appenders = new Appenders();
  const target = async (path: string) => root + realPathUnder(root, path);
  const entry = async (path: string) => `${await target(dirname(path))}/${basename(path)}`;
  const at = <T>(path: Promise<string>, act: (path: string) => FileResult<T>) => path.then(act).catch(failed);
  return {
    realPath: (path) => target(path).then((real) => ok(real.slice(root.length)), failed),
    kindOf: (path) => target(path).then(kindAt, () => undefined),
    list: (path) => at(target(path), list),
    read: (path, maxBytes) => at(target(path), (file) => read(file, maxBytes)),
    scan: (path, maxBytes, onChunk) => at(target(path), (file) => scan(file, maxBytes, onChunk)),
    write: (path, bytes, base) => at(target(path), (file) => write(file, bytes, base, appenders)),
    move: (from, to) => at(entry(from), async (file) => move(file, await entry(to))),
    remove: (path) => at(entry(path), remove),
    exclusively: (path, change) => queues.run(path, change),
  };
}

function failed(thrown: unknown): Result<never, FileFailure> {
  return fail(FAILURES[errorCode(thrown) ?? ""] ?? { code: "failed", message: causeOf(thrown) });
}

/** Most paths asked about are missing, and a trip to the thread pool for an exception costs far more than the look. */
function kindAt(path: string): EntryKind | undefined {
  const found = tryOr(undefined, () => statSync(path, { throwIfNoEntry: false }));
  return found && kindOf(found);
}

function kindOf(entry: Stats | Dirent): EntryKind {
  if (entry.isFile()) return "file";
  if (entry.isDirectory()) return "directory";
  return entry.isSymbolicLink() ? "symlink" : "other";
}

async function list(path: string) {
  const entries = await readdir(path, { withFileTypes: true });
  const named = entries.map((entry) => ({ name: entry.name, kind: kindOf(entry) }));
  return ok(named.sort((a, b) => (a.name < b.name ? -1 : 1)));
}

/** Most files come in one chunk of their whole size, which then needs no copying. */
async function read(path: string, maxBytes: number): FileResult<FileContent> {
  const chunks: Uint8Array[] = [];
  const digest = await scan(path, maxBytes, (chunk) => chunks.push(chunk), Infinity);
  if (!digest.ok) return digest;
  return ok({ bytes: (chunks.length === 1 && chunks[0]) || Buffer.concat(chunks), digest: digest.value });
}

/** Only the reading goes to the thread pool, which costs several times what each other call does. */
async function scan(
  path: string,
  maxBytes: number,
  onChunk: (chunk: Uint8Array) => void,
  chunkBytes = CHUNK_BYTES,
): FileResult<string> {
  const found = statSync(path);
  if (!found.isFile()) return fail(notAFile(kindOf(found)));
  if (found.size > maxBytes) return fail(tooLarge(maxBytes));
  // Without blocking, in case a pipe has just taken the file's place.
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const hash = createHash(DIGEST);
    for (let total = 0; ; ) {
      // The size is only a hint: files grow, and those in /proc claim to be empty.
      const buffer = Buffer.allocUnsafe(Math.min(Math.max(found.size - total, 0) + SPARE_BYTES, chunkBytes));
      const { bytesRead } = await readInto(fd, buffer, 0, buffer.length, null);
      if (bytesRead === 0) break;
      total += bytesRead;
      if (total > maxBytes) return fail(tooLarge(maxBytes));
      const chunk = buffer.subarray(0, bytesRead);
      hash.update(chunk);
      onChunk(chunk);
      if (total === found.size && bytesRead < buffer.length) break;
    }
    return ok(hash.digest("hex"));
  } finally {
    closeSync(fd);
  }
}

async function write(
  path: string,
  bytes: Uint8Array,
  base: WriteBase | undefined,
  appenders: Appenders,
): FileResult<string> {
  const written = await writeFile(path, bytes, base, appenders);
  return written.ok ? ok(createHash(DIGEST).update(bytes).digest("hex")) : written;
}

async function move(from: string, to: string): FileResult<void> {
  await mkdir(dirname(to), { recursive: true });
  return ok(await rename(from, to));
}

async function remove(path: string): FileResult<void> {
  return ok(await ((await stat(path)).isDirectory() ? rmdir(path) : unlink(path)));
}
