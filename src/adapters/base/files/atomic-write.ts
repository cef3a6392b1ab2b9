import type { Stats } from "node:fs";
import { type FileHandle, open, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { causeOf } from "./file-failures.js";
import { errorCode, PRIVATE_FILE } from "./private-files.js";

/** The folder takes no new file, the owner can't be copied, or the file is a mount point. */
const NOT_REPLACEABLE = new Set(["EACCES", "EPERM", "EROFS", "EINVAL", "EBUSY", "EXDEV"]);

/** Gives an existing file new bytes, and keeps its mode, owner and hard links. A failure leaves the old bytes. */
export async function rewriteFile(path: string, bytes: Uint8Array, old: Stats): Promise<void> {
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

/** Writes a draft beside the real path `path` and renames it there, so that no reader or crash sees half a file. */
export async function writeAtomic(
  path: string,
  content: Uint8Array | string,
  mode: number,
  finish?: (draft: FileHandle) => Promise<void>,
): Promise<void> {
  const draftPath = join(dirname(path), `.indusagi-${Math.random().toString(36).slice(2)}.tmp`);
  const draft = await open(draftPath, "wx", mode);
  try {
    try {
      await draft.writeFile(content);
      await finish?.(draft);
      await draft.datasync();
    } finally {
      await draft.close();
    }
    await rename(draftPath, path);
  } catch (thrown) {
    await rm(draftPath, { force: true });
    throw thrown;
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
      await putBack(file, old, touched, thrown);
      throw thrown;
    }
  } finally {
    await file.close();
  }
}

async function putBack(file: FileHandle, old: Uint8Array, touched: number, cause: unknown): Promise<void> {
  try {
    await file.truncate(old.length);
    await writeRange(file, old, 0, touched);
  } catch {
    throw new Error(`${causeOf(cause)}, and the old content could not be put back: check the file`, { cause });
  }
}

async function writeRange(
  file: FileHandle,
  bytes: Uint8Array,
  from: number,
  to: number,
  reached?: (end: number) => void,
) {
  for (let at = from; at < to; ) {
    at += (await file.write(bytes, at, to - at, at)).bytesWritten;
    reached?.(at);
  }
}
