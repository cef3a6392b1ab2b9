import { constants } from "node:os";
import { Caller } from "./caller.js";
import { struct, syscall, syscallOrThrow } from "./kernel.js";
import type { Refusal, Trap } from "./seccomp-filter.js";
import { numberOf } from "./syscalls.js";

const RECEIVE = 0xc0502100;
const RESPOND = 0xc0182101;
const SET_FLAGS = 0x40082104;
/** Since Linux 6.6: the caller and the broker take turns on one processor, which is several times faster. */
const SYNC_WAKE_UP = 1;
const CARRY_OUT = 1;
const POLLIN = 1;
const WNOHANG = 1;
/** How long an orphan that has exited may wait to be reaped. */
const REAP_NS = 200_000_000;

/**
 * Answers trapped calls until the shell exits. It only ever refuses a call or lets the kernel carry it out, so umasks,
 * links, FIFOs and `/dev/fd` behave as they do outside.
 */
export function runBroker(listener: number, shell: number, traps: readonly Trap[]): void {
  const byNumber = new Map(traps.map((trap) => [numberOf(trap.syscall), trap]));
  // Two of `struct pollfd`: a descriptor, the events to wait for, and those that happened.
  const polled = Buffer.from(Int32Array.of(listener, POLLIN, syscallOrThrow("pidfd_open", shell), POLLIN).buffer);
  const notification = Buffer.alloc(80);
  const response = Buffer.alloc(24);
  syscall("ioctl", listener, SET_FLAGS, SYNC_WAKE_UP);

  for (;;) {
    const ready = syscall("ppoll", polled, 2, struct(0, REAP_NS));
    if (ready > 0 && polled.readUInt16LE(14) !== 0) return;
    const hasCall = ready > 0 && (polled.readUInt16LE(6) & POLLIN) !== 0;
    if (hasCall && syscall("ioctl", listener, RECEIVE, notification.fill(0)) === 0) {
      const refusal = judge(byNumber.get(notification.readInt32LE(16)), new Caller(notification));
      notification.copy(response, 0, 0, 8);
      response.writeInt32LE(refusal ? -constants.errno[refusal] : 0, 16);
      response.writeUInt32LE(refusal ? 0 : CARRY_OUT, 20);
      syscall("ioctl", listener, RESPOND, response);
    }
    reapOrphans();
  }
}

export function reapOrphans(): void {
  while (syscall("wait4", -1, 0, WNOHANG) > 0);
}

/** A call whose arguments can't be read is refused. */
function judge(trap: Trap | undefined, caller: Caller): Refusal {
  try {
    return trap ? trap.check(caller) : "ENOSYS";
  } catch {
    return "EACCES";
  }
}
