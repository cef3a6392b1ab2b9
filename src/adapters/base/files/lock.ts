import { existsSync, mkdtempSync, readdirSync, renameSync, rmdirSync, unlinkSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { dirname } from "node:path";
import { fail, ok } from "../../../domain/result.js";
import type { OpenFailure } from "../../../ports/conversation.js";
import type { Result } from "../../../ports/result.js";
import { isRunning, ownStamp } from "../process/process-table.js";
import { causeOf, errorCode, ifPresent } from "./file-failures.js";
import { makePrivateFolder, makePrivateFolderSync, PRIVATE_FILE } from "./private-files.js";

// Both kinds of lock are a folder named `<path>.lock`, and running processes of other versions rely on each form.
// A path takes only one kind: `withFileLock` holds an empty folder, which `takeWriterLock` would take to be free.

export interface WriterLock {
  /** Fails once the lock is released, or someone has removed it. */
  confirm(): Result<void>;
  release(): void;
}

const HOLDER = /^v1-([1-9]\d*)-(\d+)@(.*)$/;
const MAX_TRIES = 20;

/**
 * Makes the caller the one writer of `path`, and creates its folder.
 *
 * The lock is the folder `<path>.lock`, holding one empty file named after the holder. It is taken by renaming a
 * prepared folder there, which the system allows only while the lock is absent or empty. A dead holder's file is
 * removed by its name, which no live process has, so a slow reclaimer can never remove its rival's lock.
 */
export function takeWriterLock(path: string): Result<WriterLock, OpenFailure> {
  const lock = `${path}.lock`;
  const host = encodeURIComponent(hostname());
  const holder = `v1-${process.pid}-${ownStamp()}@${host}`;
  let draft: string | undefined;
  try {
    makePrivateFolderSync(dirname(path));
    draft = mkdtempSync(`${lock}-`);
    writeFileSync(`${draft}/${holder}`, "", { flag: "wx", mode: PRIVATE_FILE });
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      if (renamedOnto(draft, lock)) {
        draft = undefined;
        return ok(heldLock(path, lock, holder));
      }
      const rival = ifPresent(() => readdirSync(lock))?.[0];
      if (rival === undefined) continue;
      const obstacle = describeIfLive(rival, host, lock);
      if (obstacle) return fail({ kind: "held", message: `${path} is in use by ${obstacle}` });
      ifPresent(() => unlinkSync(`${lock}/${rival}`));
    }
    return fail({ kind: "held", message: `${path} is in use by other processes` });
  } catch (thrown) {
    return fail({ kind: "refused", message: `can't lock ${path}: ${causeOf(thrown)}` });
  } finally {
    if (draft) removeLockFolder(draft, holder);
  }
}

/** Runs `act` under a short lock on `path`, and retries until it gets the lock. A dead holder's lock expires. */
export async function withFileLock<T>(path: string, act: () => Promise<T>): Promise<T> {
  const { default: lockfile } = await import("proper-lockfile");
  await makePrivateFolder(dirname(path));
  const release = await lockfile.lock(path, {
    realpath: false,
    stale: 5000,
    retries: { retries: 600, minTimeout: 5, maxTimeout: 100, randomize: true },
  });
  try {
    return await act();
  } finally {
    await release();
  }
}

function heldLock(path: string, lock: string, holder: string): WriterLock {
  let released = false;
  return {
    confirm() {
      if (released) return fail(`can't write ${path}: it has been closed`);
      return existsSync(`${lock}/${holder}`) ? ok() : fail(`can't write ${path}: its lock was removed; open it again`);
    },
    release() {
      if (!released) removeLockFolder(lock, holder);
      released = true;
    },
  };
}

function describeIfLive(holder: string, ownHost: string, lock: string): string | undefined {
  const [, pid, stamp, host] = HOLDER.exec(holder) ?? [];
  const remedy = `if that has ended, delete ${lock}`;
  if (!pid) return `an unknown program; ${remedy}`;
  if (host !== ownHost) return `process ${pid} on ${host}; ${remedy}`;
  return isRunning(Number(pid), Number(stamp)) ? `process ${pid} on ${host}` : undefined;
}

function renamedOnto(draft: string, lock: string): boolean {
  try {
    renameSync(draft, lock);
    return true;
  } catch (thrown) {
    if (errorCode(thrown) === "ENOTEMPTY" || errorCode(thrown) === "EEXIST") return false;
    throw thrown;
  }
}

function removeLockFolder(folder: string, holder: string): void {
  try {
    ifPresent(() => unlinkSync(`${folder}/${holder}`));
    rmdirSync(folder);
  } catch {
    // Another process has taken the lock already, or will reclaim what is left.
  }
}
