import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { writeAtomic } from "./atomic-write.js";
import { realPathOf } from "./real-path.js";

export const PRIVATE_FOLDER = 0o700;
export const PRIVATE_FILE = 0o600;

export async function makePrivateFolder(folder: string): Promise<void> {
  await mkdir(folder, { recursive: true, mode: PRIVATE_FOLDER });
}

/** Replaces one of our own files in a single step, through a link if it is one. */
export async function writePrivateFile(path: string, content: string): Promise<void> {
  await makePrivateFolder(dirname(path));
  await writeAtomic(await realPathOf(path), content, PRIVATE_FILE);
}

/** Runs `act` while no other process that asks holds `path`. A dead holder's lock lapses. */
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

export function errorCode(thrown: unknown): string | undefined {
  return (thrown as NodeJS.ErrnoException | undefined)?.code;
}
