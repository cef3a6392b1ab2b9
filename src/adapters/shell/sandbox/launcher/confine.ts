import { closeSync, constants, fstatSync, openSync } from "node:fs";
import { tryOr } from "../../../base/files/file-failures.js";
import { addressOf, O_PATH, struct, syscall, syscallOrThrow } from "./kernel.js";
import type { Grants } from "./plan.js";

/** The first version of Landlock that keeps signals inside a sandbox, from Linux 6.12. */
export const SIGNAL_SCOPE_ABI = 6;

/** Landlock's rights. Listing folders is usually left to the broker, so that those above a hidden path can be listed. */
const WRITE_FILE = 1 << 1;
const READ_FILE = 1 << 2;
const READ_FOLDER = 1 << 3;
const MAKE_AND_REMOVE = 0b1_1111_1111 << 4;
const MOVE_BETWEEN_FOLDERS = 1 << 13;
const TRUNCATE = 1 << 14;
const FILE_RIGHTS = WRITE_FILE | READ_FILE | TRUNCATE;

const SCOPE_SIGNAL = 1 << 1;
const GET_VERSION = 1;
const RULE_PATH_BENEATH = 1;
const PR_SET_NO_NEW_PRIVS = 38;
const SET_MODE_FILTER = 1;
const NEW_LISTENER = 1 << 3;
/** Since Linux 5.19: once the broker has a call, only a fatal signal interrupts it. */
const WAIT_KILLABLE = 1 << 5;

const CAPABILITY_VERSION = 0x20080522;
/** CHOWN, DAC_OVERRIDE, FOWNER and NET_BIND_SERVICE, as under bubblewrap. */
const KEPT_CAPABILITIES = (1 << 0) | (1 << 1) | (1 << 3) | (1 << 10);

export function landlockAbi(): number {
  return syscallOrThrow("landlock_create_ruleset", 0, 0, GET_VERSION);
}

/** Confines the calling thread and all that it starts. Returns the descriptor on which trapped calls arrive. */
export function confineThread(grants: Grants, abi: number, filter: Buffer): number {
  syscallOrThrow("prctl", PR_SET_NO_NEW_PRIVS, 1);
  restrictFiles(grants, abi);
  dropCapabilities();
  const program = struct(filter.length / 8, addressOf(filter));
  const listener = syscall("seccomp", SET_MODE_FILTER, NEW_LISTENER | WAIT_KILLABLE, program);
  return listener >= 0 ? listener : syscallOrThrow("seccomp", SET_MODE_FILTER, NEW_LISTENER, program);
}

function restrictFiles({ read, write, streams, coverListing }: Grants, abi: number): void {
  const reading = READ_FILE | (coverListing ? READ_FOLDER : 0);
  const known = WRITE_FILE | reading | MAKE_AND_REMOVE;
  const handled = known | (abi >= 2 ? MOVE_BETWEEN_FOLDERS : 0) | (abi >= 3 ? TRUNCATE : 0);
  const attributes = struct(handled, 0, abi >= SIGNAL_SCOPE_ABI ? SCOPE_SIGNAL : 0);
  const ruleset = syscallOrThrow("landlock_create_ruleset", attributes, attributes.length);
  for (const path of read) grant(ruleset, path, reading);
  for (const path of write) grant(ruleset, path, handled);
  for (const path of streams) grant(ruleset, path, handled & FILE_RIGHTS);
  syscallOrThrow("landlock_restrict_self", ruleset);
  syscall("close", ruleset);
}

/** A path that has gone, or has become a link, gets nothing. */
function grant(ruleset: number, path: string, rights: number): void {
  tryOr(undefined, () => {
    const fd = openSync(path, O_PATH | constants.O_NOFOLLOW);
    const allowed = fstatSync(fd).isDirectory() ? rights : rights & FILE_RIGHTS;
    syscall("landlock_add_rule", ruleset, RULE_PATH_BENEATH, struct(allowed, fd));
    closeSync(fd);
  });
}

/** Without new privileges, not even root gets these back by running a program. */
function dropCapabilities(): void {
  const header = struct(CAPABILITY_VERSION);
  // The effective, permitted and inheritable sets of the first 32 capabilities, then those of the rest.
  const sets = new Uint32Array(6);
  syscallOrThrow("capget", header, Buffer.from(sets.buffer));
  const kept = sets.map((bits, index) => (index < 2 ? bits & KEPT_CAPABILITIES : 0));
  syscallOrThrow("capset", header, Buffer.from(kept.buffer));
}
