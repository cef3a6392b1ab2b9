// Sets up the namespaces that `unshare` has made for a task's sandbox, before anything is confined.
import { closeSync, constants, fstatSync, lstatSync, mkdirSync, openSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { type Rule, ruleAbove } from "../rules.js";
import { O_PATH, syscallOrThrow } from "./kernel.js";

const MS_BIND = 1 << 12;
const MS_REC = 1 << 14;
const AF_INET = 2;
const SOCK_DGRAM = 2;
const SIOCSIFFLAGS = 0x8914;
const IFF_UP = 1;

/** A new network's loopback is down. */
export function raiseLoopback(): void {
  const socket = syscallOrThrow("socket", AF_INET, SOCK_DGRAM, 0);
  // A `struct ifreq`: the interface's name, and then its flags.
  const request = Buffer.alloc(40);
  request.write("lo");
  request.writeUInt16LE(IFF_UP, 16);
  syscallOrThrow("ioctl", socket, SIOCSIFFLAGS, request);
  closeSync(socket);
}

/** Mounts each rule's backing folder, and brings back those paths in the covered folder that have rules. */
export function mountBackings(rules: readonly Rule[]): void {
  const covered = rules.filter(({ path, backing }) => backing ?? ruleAbove(rules, path)?.backing);
  // Every source is opened first, since the mounts hide them.
  const mounts = covered
    .filter(({ linkTo }) => linkTo === undefined)
    .map(({ path, backing }) => ({ path, source: openSync(backing ?? path, O_PATH | constants.O_NOFOLLOW) }));
  for (const { path, source } of mounts) {
    makeMountPoint(path, fstatSync(source).isDirectory());
    syscallOrThrow("mount", Buffer.from(`/proc/self/fd/${source}\0`), Buffer.from(`${path}\0`), 0, MS_BIND | MS_REC);
    closeSync(source);
  }
  for (const { path, linkTo } of covered) {
    if (linkTo === undefined || lstatSync(path, { throwIfNoEntry: false })) continue;
    makeMountPoint(dirname(path), true);
    symlinkSync(linkTo, path);
  }
}

/** An earlier sandbox of the task could have left a link there. */
function makeMountPoint(path: string, isFolder: boolean): void {
  if (path !== "/") makeMountPoint(dirname(path), true);
  const found = lstatSync(path, { throwIfNoEntry: false });
  if (found?.isSymbolicLink()) throw new Error(`${path} has become a link`);
  if (found) return;
  if (isFolder) mkdirSync(path);
  else closeSync(openSync(path, "wx"));
}
