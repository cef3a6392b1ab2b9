import { constants } from "node:os";
import type { Caller } from "./caller.js";
import { AUDIT_ARCH, numberOf, type Syscall } from "./syscalls.js";

/** The error that a call fails with, or undefined to let the kernel carry it out. */
export type Refusal = keyof typeof constants.errno | undefined;

/** A system call that waits for the broker's decision. */
export interface Trap {
  readonly syscall: Syscall;
  /** Narrows the trap to calls in which this argument has one of these bits, or is not null. */
  readonly when?: { readonly argument: number; readonly has: number | "address" };
  check(caller: Caller): Refusal;
}

type Instruction = readonly [code: number, skipIfTrue: number, skipIfFalse: number, operand: number];

const load = (offset: number): Instruction => [0x20, 0, 0, offset];
const ifEqual = (value: number, yes: number, no: number): Instruction => [0x15, yes, no, value];
const ifAnyBit = (bits: number, yes: number, no: number): Instruction => [0x45, yes, no, bits];
const failWith = (errno: number): Instruction => [0x06, 0, 0, 0x00050000 + errno];
const ALLOW: Instruction = [0x06, 0, 0, 0x7fff0000];
const ASK_BROKER: Instruction = [0x06, 0, 0, 0x7fc00000];
const UNSUPPORTED = failWith(constants.errno.ENOSYS);

/** Offsets in `struct seccomp_data`. An argument's is that of its lower half. */
const NUMBER = 0;
const ARCH = 4;
const argumentAt = (index: number) => 16 + 8 * index;

const X32_BIT = 0x40000000;
const PR_SET_DUMPABLE = 4;

/** These would do trapped work unseen. Programs fall back to the older calls. */
const WITHHELD: readonly Syscall[] = ["io_uring_setup", "setxattrat", "removexattrat"];

/** The BPF program that hands the trapped calls to the broker. */
export function seccompFilter(traps: readonly Trap[]): Buffer {
  return assemble([
    // Other calling conventions number their calls differently.
    ...[load(ARCH), ifEqual(AUDIT_ARCH, 1, 0), UNSUPPORTED],
    ...[load(NUMBER), ifAnyBit(X32_BIT, 0, 1), UNSUPPORTED],
    ...traps.flatMap(({ syscall, when }) => onCall(syscall, askBroker(when))),
    ...WITHHELD.flatMap((syscall) => onCall(syscall, [UNSUPPORTED])),
    // The broker can't read the arguments of an undumpable process, so that request succeeds without effect.
    ...onCall("prctl", [load(argumentAt(0)), ifEqual(PR_SET_DUMPABLE, 0, 1), failWith(0), ALLOW]),
    ALLOW,
  ]);
}

/** Every path through `body` must return. */
function onCall(syscall: Syscall, body: readonly Instruction[]): Instruction[] {
  const number = numberOf(syscall);
  return number === undefined ? [] : [ifEqual(number, 0, body.length), ...body];
}

function askBroker(when: Trap["when"]): Instruction[] {
  if (!when) return [ASK_BROKER];
  const lower = argumentAt(when.argument);
  if (when.has !== "address") return [load(lower), ifAnyBit(when.has, 0, 1), ASK_BROKER, ALLOW];
  return [load(lower), ifEqual(0, 0, 2), load(lower + 4), ifEqual(0, 1, 0), ASK_BROKER, ALLOW];
}

function assemble(instructions: readonly Instruction[]): Buffer {
  const program = Buffer.alloc(8 * instructions.length);
  instructions.forEach(([code, skipIfTrue, skipIfFalse, operand], index) => {
    program.set([code, 0, skipIfTrue, skipIfFalse], 8 * index);
    program.writeUInt32LE(operand, 8 * index + 4);
  });
  return program;
}
