import { closeSync, constants, mkdtempSync, openSync, rmSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { makePrivateFolderSync } from "../base/files/private-files.js";
import type { ProcessSupervisor } from "../base/process/supervisor.js";

export interface OutputPipe {
  readonly reader: Socket;
  /** The descriptor to give the child. Close it once the child has its copy. */
  readonly writer: number;
  /** Call when the reader has closed and no process of the command is left. */
  recycle(): void;
}

const O_PATH = 0o10000000;
const BATCH = ["1", "2", "3", "4"];

/**
 * A pool of unlinked FIFOs, since making one costs a process. Descriptors belong to the process, so all shells share
 * it.
 */
const spare: number[] = [];

/**
 * Opens a true pipe, which keeps both streams in order. Node gives children sockets, on which Linux fails `echo
 * >/dev/stderr` and `tee /dev/stdout`. Undefined if none can be made; the caller then uses sockets.
 */
export async function openOutputPipe(supervisor: ProcessSupervisor, scratch: string): Promise<OutputPipe | undefined> {
  if (process.platform !== "linux") return undefined;
  try {
    while (spare.length === 0) await makeFifos(supervisor, scratch);
    const handle = spare.pop() as number;
    const path = `/proc/self/fd/${handle}`;
    const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const writer = openSync(path, constants.O_WRONLY);
    return { reader: new Socket({ fd, readable: true, writable: false }), writer, recycle: () => recycle(handle) };
  } catch {
    return undefined;
  }
}

function recycle(handle: number): void {
  if (spare.length < 2 * BATCH.length) spare.push(handle);
  else closeSync(handle);
}

async function makeFifos(supervisor: ProcessSupervisor, scratch: string): Promise<void> {
  makePrivateFolderSync(scratch);
  const cwd = mkdtempSync(join(scratch, "pipes-"));
  try {
    await supervisor.spawn("mkfifo", BATCH, { cwd, env: { PATH: "/usr/bin:/bin" }, stdio: "ignore" }).exit;
    spare.push(...BATCH.map((name) => openSync(join(cwd, name), O_PATH)));
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
