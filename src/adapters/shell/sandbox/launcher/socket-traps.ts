import type { Caller } from "./caller.js";
import type { Refusal, Trap } from "./seccomp-filter.js";
import type { SocketPolicy } from "./socket-policy.js";

/** The size of `struct mmsghdr`, and the most of them that the kernel takes at once. */
const MESSAGE_BYTES = 64;
const MAX_MESSAGES = 1024;

/** A datagram can name its destination as it is sent. That is checked unless the network is open. */
export function socketTraps(policy: SocketPolicy, isNetworkOpen: boolean): Trap[] {
  function reach(caller: Caller, address: bigint, length: number): Refusal {
    return address === 0n || length === 0 ? undefined : policy.reach(caller, caller.read(address, length));
  }

  /** A message starts with the address of its destination, and that address's length. */
  function send(caller: Caller, count: number): Refusal {
    for (let index = 0; index < Math.min(count >>> 0, MAX_MESSAGES); index++) {
      const header = caller.read(caller.address(1) + BigInt(index * MESSAGE_BYTES), 12);
      const refusal = reach(caller, header.readBigUInt64LE(), header.readUInt32LE(8));
      if (refusal) return refusal;
    }
    return undefined;
  }

  const connecting: Trap[] = [
    { syscall: "bind", check: (caller) => policy.bind(caller, caller.read(caller.address(1), caller.integer(2))) },
    { syscall: "connect", check: (caller) => reach(caller, caller.address(1), caller.integer(2)) },
  ];
  const sending: Trap[] = [
    {
      syscall: "sendto",
      when: { argument: 4, has: "address" },
      check: (caller) => reach(caller, caller.address(4), caller.integer(5)),
    },
    { syscall: "sendmsg", check: (caller) => send(caller, 1) },
    { syscall: "sendmmsg", check: (caller) => send(caller, caller.integer(2)) },
  ];
  return isNetworkOpen ? connecting : [...connecting, ...sending];
}
