import {
  closeSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  renameSync,
  rmdirSync,
  unlinkSync,
} from "node:fs";
import { hostname } from "node:os";
import { dirname } from "node:path";
import { fail, ok } from "../../../domain/result.js";
import type { OpenFailure } from "../../../ports/conversation.js";
import type { Result } from "../../../ports/result.js";
import { causeOf } from "./file-failures.js";
import { errorCode, PRIVATE_FILE, PRIVATE_FOLDER } from "./private-files.js";
import { isRunning, ownStamp } from "./process-identity.js";

export interface WriterLock {
  /** Fails once the lock is released, or someone has removed it. */
  confirm(): Result<void>;
  release(): void;
}

const HOLDER = /^v1-([1-9]\d*)-(\d+)@(.*)$/;
const MAX_ATTEMPTS = 20;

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
    mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_FOLDER });
    draft = mkdtempSync(`${lock}-`);
    closeSync(openSync(`${draft}/${holder}`, "wx", PRIVATE_FILE));
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      if (renamedOnto(draft, lock)) {
        draft = undefined;
        return ok(heldLock(path, lock, holder));
      }
      const rival = unlessGone(() => readdirSync(lock))?.[0];
      if (rival === undefined) continue;
      const obstacle = describeIfLive(rival, host, lock);
      if (obstacle) return fail({ kind: "held", message: `${path} is in use by ${obstacle}` });
      unlessGone(() => unlinkSync(`${lock}/${rival}`));
    }
    return fail({ kind: "held", message: `${path} is in use by other processes` });
  } catch (thrown) {
    return fail({ kind: "refused", message: `can't lock ${path}: ${causeOf(thrown)}` });
  } finally {
    if (draft) vacate(draft, holder);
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
      if (!released) vacate(lock, holder);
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

function unlessGone<T>(act: () => T): T | undefined {
  try {
    return act();
  } catch (thrown) {
    if (errorCode(thrown) !== "ENOENT") throw thrown;
    return undefined;
  }
}

function vacate(folder: string, holder: string): void {
  try {
    unlessGone(() => unlinkSync(`${folder}/${holder}`));
    rmdirSync(folder);
  } catch {
    // The next holder has moved in already, or else will reclaim what is left.
  }
}
