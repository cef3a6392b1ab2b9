import { createHash } from "node:crypto";
import { constants, type Dirent, type Stats } from "node:fs";
import { access, type FileHandle, mkdir, open, readdir, rename, rmdir, stat, unlink } from "node:fs/promises";
import { dirname } from "node:path";
import { fail, ok } from "../../domain/result.js";
import type { EntryKind, FileContent, FileFailure, FileSystem } from "../../ports/files.js";
import type { Result } from "../../ports/result.js";
import { writeAtomic } from "../base/files/atomic-write.js";
import {
  causeOf,
  errorCode,
  type FileResult,
  isAbsence,
  MISSING,
  NOT_A_FOLDER,
  notAFile,
  READ_ONLY,
  tooLarge,
} from "../base/files/file-failures.js";
import { PathQueues } from "../base/files/path-queues.js";
import { PRIVATE_FILE } from "../base/files/private-files.js";
import { realPathOf } from "../base/files/real-path.js";

const CHUNK_BYTES = 256 * 1024;
const SPARE_BYTES = 4096;
const DIGEST = "sha256";
/** The mode before the umask applies. */
const NEW_FILE_MODE = 0o666;
const FAILURES: Record<string, FileFailure> = { ENOENT: MISSING, ENOTDIR: NOT_A_FOLDER };
/** Errors that rule out a rename: an unwritable folder, an owner that can't be copied, or a mount point. */
const NOT_REPLACEABLE = new Set(["EACCES", "EPERM", "EROFS", "EINVAL", "EBUSY", "EXDEV"]);

/** The real file system. Agents that share files must share one, since it holds the queues behind `exclusively`. */
export function createFileSystem(): FileSystem {
  const queues = new PathQueues();
  return {
    realPath: (path) => realPathOf(path).then((real) => ok(real), failed),
    kindOf: (path) => stat(path).then(kindOf, () => undefined),
    list: (path) => list(path).catch(failed),
    read: (path, maxBytes) => read(path, maxBytes).catch(failed),
    scan: (path, maxBytes, onChunk) => scan(path, maxBytes, onChunk).catch(failed),
    write: (path, bytes) => write(path, bytes).catch(failed),
    move: (from, to) => move(from, to).catch(failed),
    remove: (path) => remove(path).catch(failed),
    exclusively: (path, change) => queues.run(path, change),
  };
}

function failed(thrown: unknown): Result<never, FileFailure> {
  return fail(FAILURES[errorCode(thrown) ?? ""] ?? { code: "failed", message: causeOf(thrown) });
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

async function scan(
  path: string,
  maxBytes: number,
  onChunk: (chunk: Uint8Array) => void,
  chunkBytes = CHUNK_BYTES,
): FileResult<string> {
  const found = await stat(path);
  if (!found.isFile()) return fail(notAFile(kindOf(found)));
  if (found.size > maxBytes) return fail(tooLarge(maxBytes));
  // Without blocking, in case a pipe has just taken the file's place.
  const file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const hash = createHash(DIGEST);
    for (let total = 0; ; ) {
      // The size is only a hint: files grow, and those in /proc claim to be empty.
      const buffer = Buffer.allocUnsafe(Math.min(Math.max(found.size - total, 0) + SPARE_BYTES, chunkBytes));
      const { bytesRead } = await file.read(buffer, 0, buffer.length, null);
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
    await file.close();
  }
}

async function write(path: string, bytes: Uint8Array): FileResult<string> {
  const target = await realPathOf(path);
  const old = await stat(target).catch((thrown) => (isAbsence(thrown) ? undefined : Promise.reject(thrown)));
  if (old) {
    if (!old.isFile()) return fail(notAFile(kindOf(old)));
    // A rename would get past both checks, and root past the second.
    if ((old.mode & 0o222) === 0) return fail(READ_ONLY);
    await access(target, constants.W_OK);
    await rewriteFile(target, bytes, old);
  } else {
    await mkdir(dirname(target), { recursive: true });
    await writeAtomic(target, bytes, NEW_FILE_MODE);
  }
  return ok(createHash(DIGEST).update(bytes).digest("hex"));
}

async function move(from: string, to: string): FileResult<void> {
  await mkdir(dirname(to), { recursive: true });
  return ok(await rename(from, to));
}

async function remove(path: string): FileResult<void> {
  return ok(await ((await stat(path)).isDirectory() ? rmdir(path) : unlink(path)));
}

/** Gives an existing file new bytes, and keeps its mode, owner and hard links. A failure leaves the old bytes. */
async function rewriteFile(path: string, bytes: Uint8Array, old: Stats): Promise<void> {
  if (old.nlink > 1) return overwrite(path, bytes);
  try {
    await writeAtomic(path, bytes, PRIVATE_FILE, async (draft) => {
      const made = await draft.stat();
      // Owner first, since changing it clears the set-id bits.
      if (made.uid !== old.uid || made.gid !== old.gid) await draft.chown(old.uid, old.gid);
      await draft.chmod(old.mode & 0o7777);
    });
  } catch (thrown) {
    if (!NOT_REPLACEABLE.has(errorCode(thrown) ?? "")) throw thrown;
    await overwrite(path, bytes);
  }
}

async function overwrite(path: string, bytes: Uint8Array): Promise<void> {
  const file = await open(path, "r+");
  try {
    const old = await file.readFile();
    let touched = 0;
    try {
      // Growing comes first, so that a full disk shows before any old byte is touched.
      await writeRange(file, bytes, old.length, bytes.length);
      await writeRange(file, bytes, 0, Math.min(old.length, bytes.length), (end) => {
        touched = end;
      });
      touched = old.length;
      await file.truncate(bytes.length);
      await file.datasync();
    } catch (thrown) {
      await rollBack(file, old, touched, thrown);
      throw thrown;
    }
  } finally {
    await file.close();
  }
}

async function rollBack(file: FileHandle, old: Uint8Array, touched: number, cause: unknown): Promise<void> {
  try {
    await file.truncate(old.length);
    await writeRange(file, old, 0, touched);
  } catch {
    throw new Error(`${causeOf(cause)}, and the old content could not be put back: check the file`, { cause });
  }
}

async function writeRange(file: FileHandle, bytes: Uint8Array, from: number, to: number, onEnd?: (at: number) => void) {
  for (let at = from; at < to; ) {
    at += (await file.write(bytes, at, to - at, at)).bytesWritten;
    onEnd?.(at);
  }
}
