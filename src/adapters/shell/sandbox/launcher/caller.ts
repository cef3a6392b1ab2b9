import { constants } from "node:fs";
import { basename, dirname, join } from "node:path";
import { AT_FDCWD, addressOf, O_PATH, struct, syscall } from "./kernel.js";

/** Where a path leads. Paths here are one character a byte, since a file's name need not be UTF-8. */
export interface Target {
  readonly path: string;
  readonly exists: boolean;
}

const PATH_MAX = 4096;
const MAX_LINKS = 40;
/** The offset of the arguments in `struct seccomp_notif`. */
const ARGUMENTS = 32;

const scratch = Buffer.alloc(PATH_MAX);
const scratchVector = struct(addressOf(scratch), PATH_MAX);

/** The thread that waits in a trapped call. */
export class Caller {
  readonly pid: number;

  constructor(private readonly notification: Buffer) {
    this.pid = notification.readUInt32LE(8);
  }

  integer(argument: number): number {
    return this.notification.readInt32LE(ARGUMENTS + 8 * argument);
  }

  address(argument: number): bigint {
    return this.notification.readBigUInt64LE(ARGUMENTS + 8 * argument);
  }

  /** Up to 4,096 bytes of its memory, valid until the next use of this class. Throws if there are none. */
  read(address: bigint, length: number): Buffer {
    const count = readMemory(this.pid, address, length);
    if (count < 0) throw new Error("The caller's memory can't be read.");
    return scratch.subarray(0, count);
  }

  /** A null pointer counts as an empty string. */
  string(argument: number): string {
    const address = this.address(argument);
    if (address === 0n) return "";
    const bytes = this.read(address, PATH_MAX);
    const end = bytes.indexOf(0);
    return bytes.toString("latin1", 0, end === -1 ? bytes.length : end);
  }

  /** Resolves a path as the caller would. An empty one stands for the descriptor. Undefined if its folder is missing. */
  resolve(descriptor: number, path: string, followsLink: boolean): Target | undefined {
    const own = `/proc/${this.pid}`;
    if (path.startsWith("/")) return resolve(withoutSelf(path, own), followsLink);
    const base = descriptor === AT_FDCWD ? `${own}/cwd` : `${own}/fd/${descriptor}`;
    return path === "" ? resolve(base, true) : resolve(`${base}/${path}`, followsLink);
  }
}

/** The number of bytes read, or an error's number made negative. */
export function readMemory(pid: number, address: bigint, length: number): number {
  return syscall("process_vm_readv", pid, scratchVector, 1, struct(address, Math.min(length, PATH_MAX)), 1);
}

/** These paths would otherwise lead to the broker's own files. */
function withoutSelf(path: string, own: string): string {
  const stream = ["/dev/stdin", "/dev/stdout", "/dev/stderr"].indexOf(path);
  if (stream !== -1) return `${own}/fd/${stream}`;
  return path.replace(/^\/(?:proc\/(?:thread-)?self|dev(?=\/fd\/))(?=\/)/, own);
}

function resolve(path: string, followsLink: boolean, links = 0): Target | undefined {
  const real = realPath(path, followsLink);
  if (real !== undefined) return { path: real, exists: true };
  const folder = realPath(dirname(path), true);
  if (folder === undefined) return undefined;
  // Creating a file through a dangling link makes the link's target.
  const link = followsLink && links < MAX_LINKS ? readLink(path) : undefined;
  if (link !== undefined) return resolve(link.startsWith("/") ? link : `${folder}/${link}`, true, links + 1);
  return { path: join(folder, basename(path)), exists: false };
}

/** The kernel resolves the path in one call, where `realpath` makes one for each folder. */
function realPath(path: string, followsLink: boolean): string | undefined {
  const fd = syscall("openat", AT_FDCWD, terminated(path), O_PATH | (followsLink ? 0 : constants.O_NOFOLLOW));
  if (fd < 0) return undefined;
  const real = readLink(`/proc/self/fd/${fd}`);
  syscall("close", fd);
  return real;
}

function readLink(path: string): string | undefined {
  const length = syscall("readlinkat", AT_FDCWD, terminated(path), scratch, PATH_MAX);
  return length < 0 ? undefined : scratch.toString("latin1", 0, length);
}

function terminated(path: string): Buffer {
  return Buffer.from(`${path}\0`, "latin1");
}
