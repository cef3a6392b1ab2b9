import { constants } from "node:fs";
import type { Caller } from "./caller.js";
import type { FilePolicy, Use } from "./file-policy.js";
import { AT_FDCWD, O_PATH } from "./kernel.js";
import type { Refusal, Trap } from "./seccomp-filter.js";
import type { Syscall } from "./syscalls.js";

/** A file that a call names. The numbers are the positions of its arguments. */
interface Operand {
  readonly use: Use;
  /** The descriptor of the folder that the path starts from or, without a path, of the file itself. */
  readonly fd?: number;
  readonly path?: number;
  /** Whether a link at the end of the path is followed. By default it isn't. */
  readonly follows?: (caller: Caller) => boolean;
}

const { O_WRONLY, O_RDWR, O_CREAT, O_TRUNC, O_EXCL, O_DIRECTORY, O_NOFOLLOW } = constants;
const WRITING = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC;
const AT_SYMLINK_NOFOLLOW = 0x100;
const AT_SYMLINK_FOLLOW = 0x400;

const always = () => true;
const unlessFlagged = (flags: number) => (caller: Caller) => !(caller.integer(flags) & AT_SYMLINK_NOFOLLOW);
const ifFlagged = (flags: number) => (caller: Caller) => !!(caller.integer(flags) & AT_SYMLINK_FOLLOW);

const CHANGE_PATH: Operand = { use: "change", path: 0, follows: always };
const CHANGE_LINK: Operand = { use: "change", path: 0 };
const CHANGE_FD: Operand = { use: "change", fd: 0 };
const CHANGE_AT: Operand = { use: "change", fd: 0, path: 1, follows: always };
const RENAME_AT: readonly Operand[] = [
  { use: "remove", fd: 0, path: 1 },
  { use: "replace", fd: 2, path: 3 },
];

const OPERANDS: Partial<Record<Syscall, readonly Operand[]>> = {
  chmod: [CHANGE_PATH],
  chown: [CHANGE_PATH],
  truncate: [CHANGE_PATH],
  utime: [CHANGE_PATH],
  utimes: [CHANGE_PATH],
  setxattr: [CHANGE_PATH],
  removexattr: [CHANGE_PATH],
  lchown: [CHANGE_LINK],
  lsetxattr: [CHANGE_LINK],
  lremovexattr: [CHANGE_LINK],
  fchmod: [CHANGE_FD],
  fchown: [CHANGE_FD],
  fsetxattr: [CHANGE_FD],
  fremovexattr: [CHANGE_FD],
  fchmodat: [CHANGE_AT],
  futimesat: [CHANGE_AT],
  fchmodat2: [{ ...CHANGE_AT, follows: unlessFlagged(3) }],
  utimensat: [{ ...CHANGE_AT, follows: unlessFlagged(3) }],
  fchownat: [{ ...CHANGE_AT, follows: unlessFlagged(4) }],
  creat: [{ use: "write", path: 0, follows: always }],
  mkdir: [{ use: "create", path: 0 }],
  mknod: [{ use: "create", path: 0 }],
  symlink: [{ use: "create", path: 1 }],
  mkdirat: [{ use: "create", fd: 0, path: 1 }],
  mknodat: [{ use: "create", fd: 0, path: 1 }],
  symlinkat: [{ use: "create", fd: 1, path: 2 }],
  unlink: [{ use: "remove", path: 0 }],
  rmdir: [{ use: "remove", path: 0 }],
  unlinkat: [{ use: "remove", fd: 0, path: 1 }],
  rename: [
    { use: "remove", path: 0 },
    { use: "replace", path: 1 },
  ],
  renameat: RENAME_AT,
  renameat2: RENAME_AT,
  link: [
    { use: "link", path: 0 },
    { use: "create", path: 1 },
  ],
  linkat: [
    { use: "link", fd: 0, path: 1, follows: ifFlagged(4) },
    { use: "create", fd: 2, path: 3 },
  ],
};

const LOOK_AT: Operand = { use: "look", fd: 0, path: 1 };

/** Landlock lets these through for any path. A program that finds a file above its project then fails to read it. */
const LOOKS: Partial<Record<Syscall, readonly Operand[]>> = {
  stat: [{ use: "look", path: 0, follows: always }],
  access: [{ use: "look", path: 0, follows: always }],
  lstat: [{ use: "look", path: 0 }],
  readlink: [{ use: "look", path: 0 }],
  readlinkat: [LOOK_AT],
  faccessat: [{ ...LOOK_AT, follows: always }],
  faccessat2: [{ ...LOOK_AT, follows: unlessFlagged(3) }],
  newfstatat: [{ ...LOOK_AT, follows: unlessFlagged(3) }],
  statx: [{ ...LOOK_AT, follows: unlessFlagged(2) }],
};

/** Unless `checksReads` is set, opening a file to read it is left to Landlock, and costs nothing. */
export function fileTraps(policy: FilePolicy, checksReads: boolean): Trap[] {
  function check(caller: Caller, { use, fd, path, follows }: Operand): Refusal {
    const descriptor = fd === undefined ? AT_FDCWD : caller.integer(fd);
    const name = path === undefined ? "" : caller.string(path);
    // That is a look at a file which is already open.
    if (use === "look" && name === "") return undefined;
    return policy.refusal(use, caller.resolve(descriptor, name, follows?.(caller) ?? false));
  }

  function checkOpen(caller: Caller, descriptor: number, path: string, flags: number): Refusal {
    if (flags & O_PATH || path === "/dev/null") return undefined;
    const isExclusive = !!(flags & O_CREAT && flags & O_EXCL);
    const target = caller.resolve(descriptor, path, !(flags & O_NOFOLLOW || isExclusive));
    if (!target?.exists && !(flags & O_CREAT)) return undefined;
    if (isExclusive) return policy.refusal("create", target);
    return policy.refusal(flags & WRITING ? "write" : "read", target);
  }

  const byFlags = (argument: number) => (checksReads ? undefined : { argument, has: WRITING | O_DIRECTORY });
  return [
    {
      syscall: "openat",
      when: byFlags(2),
      check: (caller) => checkOpen(caller, caller.integer(0), caller.string(1), caller.integer(2)),
    },
    {
      syscall: "open",
      when: byFlags(1),
      check: (caller) => checkOpen(caller, AT_FDCWD, caller.string(0), caller.integer(1)),
    },
    {
      syscall: "openat2",
      check(caller) {
        const flags = caller.read(caller.address(2), 4).readInt32LE();
        return checkOpen(caller, caller.integer(0), caller.string(1), flags);
      },
    },
    ...Object.entries({ ...OPERANDS, ...(policy.isAllowList && LOOKS) }).map(([syscall, operands]) => ({
      syscall: syscall as Syscall,
      check: (caller: Caller) => operands.map((operand) => check(caller, operand)).find(Boolean),
    })),
  ];
}
